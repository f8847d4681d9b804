from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("cohorts", "0004_happenings"),
        ("programs", "0003_reasons_and_flagging"),
    ]

    operations = [
        migrations.AddField(
            model_name="patient",
            name="fhir_id",
            field=models.CharField(blank=True, max_length=200, verbose_name="FHIR ID"),
        ),
        migrations.AddField(
            model_name="upload",
            name="source",
            field=models.CharField(blank=True, help_text="Its kind.", max_length=20),
        ),
        migrations.AlterField(
            model_name="cohort",
            name="report_json",
            field=models.TextField(blank=True, help_text="What was found in its extract."),
        ),
        migrations.AlterField(
            model_name="upload",
            name="options_json",
            field=models.TextField(blank=True, help_text="Only an extract of records has options."),
        ),
        migrations.AddConstraint(
            model_name="patient",
            constraint=models.UniqueConstraint(
                condition=models.Q(("fhir_id", ""), _negated=True),
                fields=("fhir_id", "program"),
                name="each_fhir_id_once",
            ),
        ),
    ]
