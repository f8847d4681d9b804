"""Drops the one next step that tasks have replaced."""

from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("care", "0008_next_steps_become_tasks")]

    operations = [
        migrations.RemoveField(model_name="enrollment", name=name)
        for name in ("due", "next_step", "referral_due")
    ]
