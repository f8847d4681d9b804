"""One care manager standing in for another between two dates."""

from django.db import models
from django.db.models import F, Q
from django.utils import timezone

from asthma_portal.programs.models import Program, User


class CoverManager(models.Manager["Cover"]):
    def owners_for(self, program_id: int, user: User) -> set[int]:
        """Whose work is the user's today: their own, and that of those they cover for.

        Whoever covers for a colleague also covers for those whom that colleague covers.
        """
        today = timezone.localdate()
        current = self.filter(program=program_id, first_day__lte=today, last_day__gte=today)
        pairs, owners = list(current.values_list("away", "covered_by")), {user.pk}
        while more := {away for away, covered_by in pairs if covered_by in owners} - owners:
            owners |= more
        return owners


class Cover(models.Model):
    """Both days are included. No patient or task changes owner."""

    program = models.ForeignKey(Program, models.PROTECT, related_name="+")
    away = models.ForeignKey(User, models.PROTECT, related_name="+")
    covered_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    first_day = models.DateField()
    last_day = models.DateField()

    objects = CoverManager()

    class Meta:
        ordering = ["first_day", "id"]
        constraints = [
            models.CheckConstraint(
                condition=Q(first_day__lte=F("last_day")), name="cover_ends_after_it_starts"
            ),
            models.CheckConstraint(condition=~Q(away=F("covered_by")), name="cover_is_by_another"),
        ]

    def __str__(self) -> str:
        return f"{self.covered_by} covers for {self.away}"
