import django.core.validators
import django.db.models.deletion
from django.db import migrations, models

import care.models.ehr


class Migration(migrations.Migration):
    dependencies = [
        ("care", "0014_draws"),
        ("programs", "0003_reasons_and_flagging"),
    ]

    operations = [
        migrations.CreateModel(
            name="EhrSettings",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "mrn_system",
                    models.CharField(
                        blank=True,
                        help_text="The FHIR identifier system of the patient IDs in your data, such as urn:oid:1.2.3.4. Patients who have no FHIR ID here are matched by it.",
                        max_length=255,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[A-Za-z][\\w+.-]*:[^\\s|]+\\Z", "Give a URI with no spaces."
                            )
                        ],
                        verbose_name="MRN system",
                    ),
                ),
                (
                    "chart_link",
                    models.CharField(
                        blank=True,
                        help_text="Such as https://ehr.example.org/chart?mrn={id}, where {id} is the patient's ID and {fhir_id} their FHIR ID. The patient page then has “Open the chart”.",
                        max_length=1000,
                        validators=[care.models.ehr.validate_chart_link],
                        verbose_name="link to a chart",
                    ),
                ),
                (
                    "program",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="programs.program",
                    ),
                ),
            ],
            options={
                "verbose_name": "EHR settings",
                "verbose_name_plural": "EHR settings",
            },
        ),
    ]
