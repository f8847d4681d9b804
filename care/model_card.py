"""A release's model card: its analysis, with all that the program knows of its use."""

from dataclasses import fields
from datetime import datetime

from django.utils import timezone

from asthma_portal.days import day_of
from care.models import CardText, DrawPlan, Worklist
from care.monitoring.history import findings_of
from curation.models import Release
from scoring.monitoring.slips import slips_in
from scoring.report import monitoring
from scoring.report.card import Card, Deployment, SiteText
from scoring.worklist.flagging import Flagging


def card_of(release: Release) -> Card:
    analysis, text = release.analysis, CardText.objects.in_force(release)
    facts = [
        ("Signed", f"By {release.by} on {_day(release.created_at)}: “{release.note}”"),
        ("Status", _status(release)),
        ("Learned from", f"“{analysis.cohort}”, in {analysis} of {_day(analysis.created_at)}."),
    ]
    if text:
        facts.append(("The site's text", f"Last changed by {text.by} on {_day(text.changed_at)}."))
    findings = findings_of(release.program).of_analysis(analysis.pk)
    use = Deployment(
        release=facts,
        outcome_words=release.program.outcome_words,
        flagging=_flagging(release),
        site=SiteText(**{each.name: getattr(text, each.name, "") for each in fields(SiteText)}),
        draws=[
            f"{plan} tests the program, with its answer planned for "
            f"{day_of(plan.ends_on)}. Results has it, under Effect."
            for plan in DrawPlan.objects.filter(program=release.program_id)
        ],
        alarms=[str(each) for each in slips_in(findings)],
        monitoring=monitoring.for_card(findings),
    )
    return Card(analysis.evaluation(), analysis.cohort.layout, use)


def _status(release: Release) -> str:
    later = Release.objects.filter(program=release.program_id, number__gt=release.number)
    if following := later.only("number", "created_at").last():
        return f"Replaced by {following} on {_day(following.created_at)}."
    return f"The published release, as of {_day(timezone.now())}."


def _flagging(release: Release) -> str:
    """Who was flagged on the release's last list or, before it has one, who will be."""
    last = Worklist.objects.filter(release=release).values_list("flagging", flat=True).last()
    flagging = Flagging.from_json(release.program.flagging if last is None else last)
    names = ", ".join(f"“{each.name}”" for each in flagging.exclusions)
    passing_over = f", passing over those excluded as {names}" if names else ""
    return f"The {flagging.percent:g}% with the highest risk are flagged{passing_over}."


def _day(moment: datetime) -> str:
    return day_of(timezone.localdate(moment))
