from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("care", "0019_packed_worklists"),
        ("curation", "0003_feedback_from_cards"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddIndex(
            model_name="activity",
            index=models.Index(
                fields=["enrollment", "kind", "status", "reason", "dated", "at", "by"],
                name="activities_counted",
            ),
        ),
    ]
