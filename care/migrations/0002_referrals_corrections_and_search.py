"""Adds the columns that the next migration fills."""

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("care", "0001_initial")]

    operations = [
        migrations.AddField(
            model_name="enrollment",
            name="referral_due",
            field=models.DateField(help_text="Until someone has reviewed it.", null=True),
        ),
        migrations.AddField(
            model_name="planitem",
            name="decision",
            field=models.ForeignKey(
                help_text="If one added it.",
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="planned",
                to="care.activity",
            ),
        ),
        migrations.AlterField(
            model_name="enrollment",
            name="listed_at",
            field=models.DateTimeField(
                help_text="When they were flagged, referred or picked.", null=True
            ),
        ),
    ]
