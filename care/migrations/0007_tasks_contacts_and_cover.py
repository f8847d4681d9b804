"""Several tasks a patient, corrected contacts, cover, and new kinds of line in the history."""

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("care", "0006_flagging"),
        ("programs", "0003_reasons_and_flagging"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="activity",
            name="about",
            field=models.ForeignKey(
                help_text="A task's line, or a question.",
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="care.activity",
            ),
        ),
        migrations.AddField(
            model_name="activity",
            name="contacts",
            field=models.JSONField(
                default=dict, help_text="Those changed, or a call's wrong number."
            ),
        ),
        migrations.AddField(
            model_name="activity",
            name="dated",
            field=models.DateField(help_text="Of a call, a score or a death.", null=True),
        ),
        migrations.AddField(
            model_name="activity",
            name="minutes",
            field=models.PositiveSmallIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="activity",
            name="replaces",
            field=models.BooleanField(
                default=False,
                help_text="Written when a patient had one next step, which it replaced.",
            ),
        ),
        migrations.AddField(
            model_name="activity",
            name="score",
            field=models.PositiveSmallIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="activity",
            name="task_owner",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="enrollment",
            name="brought_back",
            field=models.BooleanField(default=False, help_text="By a hospital visit."),
        ),
        migrations.AddField(
            model_name="enrollment",
            name="contacts",
            field=models.JSONField(default=dict, help_text="Those that overrule the data."),
        ),
        migrations.AddField(
            model_name="enrollment",
            name="last_contact",
            field=models.DateField(help_text="The last call that reached them.", null=True),
        ),
        migrations.AddField(
            model_name="enrollment",
            name="search",
            field=models.TextField(
                blank=True, help_text="Notes and contacts, folded for searching."
            ),
        ),
        migrations.AddField(
            model_name="enrollment",
            name="wrong_numbers",
            field=models.JSONField(default=list),
        ),
        migrations.AlterField(
            model_name="activity",
            name="by",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AlterField(
            model_name="activity",
            name="kind",
            field=models.CharField(
                choices=[
                    ("decision", "Decision"),
                    ("referral", "Referred"),
                    ("assignment", "Assigned"),
                    ("call", "Call"),
                    ("note", "Note"),
                    ("task", "Task"),
                    ("task_changed", "Task changed"),
                    ("task_done", "Done"),
                    ("contacts", "Contacts changed"),
                    ("score", "Control score"),
                    ("question", "Question to a clinician"),
                    ("answer", "Answer"),
                    ("brought_back", "Brought back"),
                    ("death", "Died"),
                    ("plan", "Care plan"),
                    ("correction", "Correction"),
                ],
                max_length=20,
            ),
        ),
        migrations.AlterField(
            model_name="activity",
            name="status",
            field=models.CharField(
                blank=True,
                choices=[
                    ("to_review", "To review"),
                    ("contacting", "Contacting"),
                    ("enrolled", "Enrolled"),
                    ("deferred", "Deferred"),
                    ("declined", "Declined"),
                    ("unreached", "Could not be reached"),
                    ("not_suitable", "Not suitable"),
                    ("discharged", "Discharged"),
                    ("died", "Died"),
                ],
                max_length=20,
            ),
        ),
        migrations.AlterField(
            model_name="enrollment",
            name="status",
            field=models.CharField(
                choices=[
                    ("to_review", "To review"),
                    ("contacting", "Contacting"),
                    ("enrolled", "Enrolled"),
                    ("deferred", "Deferred"),
                    ("declined", "Declined"),
                    ("unreached", "Could not be reached"),
                    ("not_suitable", "Not suitable"),
                    ("discharged", "Discharged"),
                    ("died", "Died"),
                ],
                default="to_review",
                max_length=20,
            ),
        ),
        migrations.CreateModel(
            name="Task",
            fields=[
                (
                    "line",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="care.activity",
                    ),
                ),
                ("name", models.CharField(max_length=100)),
                ("due", models.DateField()),
                (
                    "enrollment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="tasks",
                        to="care.enrollment",
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["due", "line_id"],
            },
        ),
        migrations.CreateModel(
            name="Cover",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("first_day", models.DateField()),
                ("last_day", models.DateField()),
                (
                    "away",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "covered_by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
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
                "ordering": ["first_day", "id"],
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(("first_day__lte", models.F("last_day"))),
                        name="cover_ends_after_it_starts",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(("away", models.F("covered_by")), _negated=True),
                        name="cover_is_by_another",
                    ),
                ],
            },
        ),
    ]
