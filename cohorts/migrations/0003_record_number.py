from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("cohorts", "0002_current_patients")]

    operations = [
        migrations.RemoveConstraint("patient", "each_patient_once"),
        migrations.RenameField("patient", "site_id", "record_number"),
        migrations.AddConstraint(
            "patient",
            models.UniqueConstraint(fields=("program", "record_number"), name="each_patient_once"),
        ),
    ]
