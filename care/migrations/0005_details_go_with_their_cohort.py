"""A worklist cannot lose its cohort while it still holds names."""

from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def mark_worklists_of_deleted_cohorts(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    apps.get_model("care.Worklist").objects.filter(cohort=None).update(has_details=False)


class Migration(migrations.Migration):
    dependencies = [("care", "0004_accepted_refreshes")]

    operations = [
        migrations.AddField(
            model_name="worklist",
            name="has_details",
            field=models.BooleanField(default=True, help_text="Until its cohort is deleted."),
        ),
        migrations.RunPython(mark_worklists_of_deleted_cohorts, migrations.RunPython.noop),
        migrations.AddConstraint(
            model_name="worklist",
            constraint=models.CheckConstraint(
                condition=models.Q(cohort__isnull=False) | models.Q(has_details=False),
                name="details_go_with_their_cohort",
            ),
        ),
    ]
