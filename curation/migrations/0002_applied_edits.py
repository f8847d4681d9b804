from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("curation", "0001_initial")]

    operations = [
        migrations.AddField(
            "edit",
            "analysis",
            models.ForeignKey("scoring.analysis", models.SET_NULL, null=True, related_name="+"),
        ),
        migrations.AddField("edit", "stored_applied_before", models.TextField(default="")),
        migrations.AddField("edit", "stored_applied_after", models.TextField(default="")),
    ]
