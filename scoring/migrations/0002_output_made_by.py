from django.db import migrations, models

from scoring.code_version import code_version

HELP = "A code version."


class Migration(migrations.Migration):
    """In two steps, so that the files already stored do not pass for this version's."""

    dependencies = [("scoring", "0001_initial")]

    operations = [
        migrations.AddField(
            "output", "made_by", models.CharField(max_length=64, default="", help_text=HELP)
        ),
        migrations.AlterField(
            "output",
            "made_by",
            models.CharField(max_length=64, default=code_version, help_text=HELP),
        ),
    ]
