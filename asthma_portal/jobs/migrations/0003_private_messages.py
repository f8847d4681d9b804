"""Release 0.1.0 kept messages that may quote a cell where every role could read them."""

from typing import Any

from django.db import migrations


def set_messages_apart(apps: Any, schema_editor: Any) -> None:
    jobs = apps.get_model("jobs", "Job").objects.exclude(message="")
    refusal = apps.get_model("jobs", "Refusal")
    refusal.objects.bulk_create(refusal(job=job, text=job.message) for job in jobs)
    jobs.update(message="The job failed. Nothing was changed. A retry tells an admin why.")


class Migration(migrations.Migration):
    dependencies = [("jobs", "0002_shares_and_refusals")]
    operations = [migrations.RunPython(set_messages_apart, migrations.RunPython.noop)]
