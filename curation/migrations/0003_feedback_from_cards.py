import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("curation", "0002_applied_edits"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="feedback",
            name="comment",
            field=models.TextField(
                blank=True, help_text="It may name a patient, so closing erases it."
            ),
        ),
        migrations.AddField(
            model_name="feedback",
            name="sender",
            field=models.TextField(blank=True),
        ),
        migrations.AlterField(
            model_name="feedback",
            name="by",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AlterField(
            model_name="feedback",
            name="verdict",
            field=models.CharField(
                choices=[
                    ("wrong", "Wrong"),
                    ("unhelpful", "Not helpful"),
                    ("dismissed", "Dismissed"),
                ],
                max_length=10,
            ),
        ),
        migrations.AddConstraint(
            model_name="feedback",
            constraint=models.CheckConstraint(
                condition=models.Q(("by", None), ("sender", ""), _connector="XOR"),
                name="feedback_has_one_author",
            ),
        ),
    ]
