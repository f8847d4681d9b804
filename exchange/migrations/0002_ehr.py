import uuid

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("curation", "0003_feedback_from_cards"),
        ("exchange", "0001_initial"),
        ("programs", "0003_reasons_and_flagging"),
    ]

    operations = [
        migrations.CreateModel(
            name="UsedJwt",
            fields=[
                ("digest", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("expires_at", models.DateTimeField(db_index=True)),
            ],
        ),
        migrations.CreateModel(
            name="Ehr",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100)),
                (
                    "last_minute",
                    models.DateTimeField(help_text="That of its last request.", null=True),
                ),
                (
                    "requests",
                    models.PositiveIntegerField(
                        default=0, help_text="How many it sent in that minute."
                    ),
                ),
                ("issuer", models.CharField(max_length=500)),
                ("keys", models.JSONField(help_text="Its public JWKs.")),
                (
                    "program",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="programs.program",
                    ),
                ),
            ],
            options={
                "verbose_name": "EHR",
            },
        ),
        migrations.CreateModel(
            name="ShownCard",
            fields=[
                ("uuid", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("user", models.TextField(help_text="As the EHR names them.")),
                ("stored_items", models.TextField()),
                (
                    "answers",
                    models.JSONField(
                        default=list, help_text="Those taken, so that none counts twice."
                    ),
                ),
                (
                    "shown_at",
                    models.DateTimeField(db_index=True, default=django.utils.timezone.now),
                ),
                (
                    "ehr",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="cards",
                        to="exchange.ehr",
                    ),
                ),
                (
                    "release",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="curation.release",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="ehr",
            constraint=models.UniqueConstraint(
                fields=("issuer", "program"), name="each_issuer_once"
            ),
        ),
    ]
