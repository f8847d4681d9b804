"""Which interfaces each program has turned on."""

from django.db import models

from asthma_portal.programs.models import Program


class Interface(models.TextChoices):
    API = "api", "JSON API"
    FHIR = "fhir", "FHIR"
    CDS = "cds", "CDS Hooks"

    def is_on(self, program: Program) -> bool:
        return Switch.objects.filter(program=program, interface=self).exists()


class Switch(models.Model):
    """An interface that is on. Without a row it is off."""

    program = models.ForeignKey(Program, models.PROTECT, related_name="+", db_index=False)
    interface = models.CharField(max_length=20, choices=Interface)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["program", "interface"], name="each_interface_once")
        ]

    def __str__(self) -> str:
        return self.get_interface_display()
