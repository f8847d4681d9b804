"""What a site writes on its model cards."""

from django.db import models

from asthma_portal.programs.models import User
from curation.models import Release

LONGEST_TEXT = 2_000


def _text(name: str, help_text: str) -> models.TextField:
    return models.TextField(name, max_length=LONGEST_TEXT, blank=True, help_text=help_text)


class CardTextManager(models.Manager["CardText"]):
    def in_force(self, release: Release) -> "CardText | None":
        """The release's own text, or else that of the last release before it to have any."""
        earlier = self.filter(
            release__program=release.program_id, release__number__lte=release.number
        )
        return earlier.select_related("by").order_by("-release__number").first()


class CardText(models.Model):
    """The site's words on the card of a release, and of later ones until they get their own."""

    release = models.OneToOneField(Release, models.PROTECT, related_name="+")
    owner = _text("owner", "Who answers for the model's use, and how to reach them.")
    population = _text("population", "Who is in the data, and who is left out.")
    outcome = _text("outcome", "What counts as a poor outcome, and where it is recorded.")
    funding = _text("funding", "Who paid for putting the model in place.")
    cautions = _text("cautions", "Patients or settings for which the site advises against it.")
    fairness = _text("fairness", "What the site does about subgroups that are served worse.")
    external_validation = _text(
        "external validation", "Any test on another site's data: by whom, on whom, and its results."
    )
    evidence = _text("effect on outcomes", "Any evaluation of acting on the list.")
    schedule = _text(
        "reviews and corrections", "How often it is reviewed, and how soon a fault is put right."
    )
    by = models.ForeignKey(User, models.PROTECT, related_name="+")
    changed_at = models.DateTimeField(auto_now=True)

    objects = CardTextManager()

    def __str__(self) -> str:
        return f"Card text {self.pk}"
