"""Reviewing one feature. Each button, and so each key, posts a verb and gets the page back."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.http import Http404, HttpResponse
from django.urls import reverse
from django_htmx.http import push_url

from asthma_portal.errors import InputError
from asthma_portal.plurals import count_of
from asthma_portal.programs.access import ProgramRequest
from curation import actions
from curation.actions.drafts import require_same_analysis
from curation.advice import advise
from curation.browsing import lines
from curation.feature_review import FeatureReview
from curation.forms import NameForm
from curation.models import Edit
from curation.views.renumbering import FEATURES, renumbered
from curation.views.workbench_page import at_workbench, edit, go_to, page, seen_by
from curation.words import DECISIONS
from curation.workbench import FeatureItems, Workbench
from rules.knowledge import Intervention, editing
from rules.knowledge.starter import starter_named, starters_for

RECENT_EDITS = 4


@dataclass(frozen=True)
class VerbResult:
    """What to tell the clinician, and the feature (by name) and item (by number) to show next."""

    said: str
    feature: str | None
    item: int | None = None


@at_workbench
def feature_page(
    request: ProgramRequest, bench: Workbench, number: int, analysis: int | None = None
) -> HttpResponse:
    feature = bench.features[renumbered(request, bench, FEATURES, number, analysis)]
    if not feature.marks:
        return go_to(request, f"{feature.url}wording/")
    if request.method != "POST":
        return _review(request, bench, feature)
    require_same_analysis(bench.analysis.pk, seen_by(request))
    verb, _, subject = request.POST.get("do", "").partition(":")
    if verb not in VERBS:
        raise BadRequest("There is no such verb.")
    try:
        done = VERBS[verb](request, bench, feature, subject)
    except InputError as refusal:
        now = bench.reloaded()
        if feature.name not in now.feature_named:
            return _leave(request, str(refusal), messages.ERROR)
        return _review(request, now, now.feature_named[feature.name], refusal=refusal)
    return _go_on(request, bench, done)


def _go_on(request: ProgramRequest, before: Workbench, done: VerbResult) -> HttpResponse:
    now = before.reloaded()
    feature = now.feature_named.get(done.feature or "")
    if feature is None or not request.htmx:
        return _leave(request, done.said, messages.SUCCESS, feature)
    counts = ("rules", "explained", "with_action")
    gains = {name: getattr(now.tally, name) - getattr(before.tally, name) for name in counts}
    response = _review(request, now, feature, done=done, gains=gains)
    return response if feature.url == request.path else push_url(response, feature.url)


def _leave(
    request: ProgramRequest, said: str, level: int, to: FeatureItems | None = None
) -> HttpResponse:
    messages.add_message(request, level, said)
    url = to.url if to else reverse("curation:workbench", args=[request.program.slug])
    return go_to(request, url)


def _review(
    request: ProgramRequest, bench: Workbench, feature: FeatureItems, **more: object
) -> HttpResponse:
    review = FeatureReview(bench, feature)
    edits = Edit.objects.filter(program=bench.program, features__name=feature.name)
    return page(
        request,
        bench,
        "feature",
        feature=feature,
        review=review,
        advice=advise(bench, feature),
        examples=lines(bench, review.examples),
        edits=edits.select_related("by").only("version", "summary", "created_at", "by")[
            :RECENT_EDITS
        ],
        **more,
    )


def _decide(
    allowed: bool | None,
    request: ProgramRequest,
    bench: Workbench,
    feature: FeatureItems,
    subject: str,
) -> VerbResult:
    own = {str(number): number for number in bench.binning.items_of[feature.name]}
    if (number := own.get(subject)) is None:
        raise Http404
    verb = "Reopened" if allowed is None else DECISIONS[allowed]
    summary = f"{verb} “{bench.words.item(bench.binning.items[number])}”"
    change = partial(editing.with_decision, binning=bench.binning, number=number, allowed=allowed)
    edit(request, summary, change)
    return VerbResult(f"{summary}.", feature.name, number)


def _accept(
    request: ProgramRequest, bench: Workbench, feature: FeatureItems, subject: str
) -> VerbResult:
    """Accept the suggestions, and go to the next undecided feature or, if none, the next one."""
    review = FeatureReview(bench, feature)
    summary = f"Accepted {count_of(feature.undecided, 'mark')} for “{feature.label}”"
    change = partial(editing.with_accepted, binning=bench.binning, feature=feature.name)
    made = edit(request, summary, change)
    following = bench.next_undecided(review.place + 1)
    if following in (None, feature):
        following = None if made else review.following
    if following is None:
        return VerbResult("Every feature is reviewed.", None)
    return VerbResult(f"{summary}." if made else "", following.name)


def _attach(
    request: ProgramRequest, bench: Workbench, feature: FeatureItems, subject: str
) -> VerbResult:
    """Attach an intervention: a typed name to every item, and an offer to the items it fits."""
    form = NameForm({"name": subject or request.POST.get("name")})
    if not form.is_valid():
        raise InputError(str(form.errors["name"][0]))
    if not FeatureReview(bench, feature).takes_interventions:
        raise InputError("No range here is allowed. Allow one first, then attach it.")
    name, wording = form.cleaned_data["name"], bench.words.wording[feature.name]
    starter = starter_named(name, starters_for(bench.layout))
    intervention = starter.held_in(bench.knowledge) if starter else Intervention(name)
    change = partial(
        editing.with_attached,
        binning=bench.binning,
        feature=feature.name,
        intervention=intervention,
    )
    if starter and subject:
        change = partial(change, implies=partial(starter.implies, wording=wording))
    summary = f"Attached “{intervention.name}” to “{feature.label}”"
    made = edit(request, summary, change)
    return VerbResult(f"{summary}." if made else "It is attached already.", feature.name)


def _detach(
    request: ProgramRequest, bench: Workbench, feature: FeatureItems, subject: str
) -> VerbResult:
    summary = f"Took “{subject}” off “{feature.label}”"
    change = partial(
        editing.with_detached, binning=bench.binning, feature=feature.name, name=subject
    )
    edit(request, summary, change)
    return VerbResult(f"{summary}.", feature.name)


def _undo(
    request: ProgramRequest, bench: Workbench, feature: FeatureItems, subject: str
) -> VerbResult:
    """Undo the user's last edit, and go to the feature that it changed."""
    undone = actions.undo(program=bench.program, by=request.user, seen=seen_by(request))
    names = [
        name for name in (undone.before | undone.after).features if name in bench.feature_named
    ]
    return VerbResult(f"Undid: {undone}.", names[0] if len(names) == 1 else feature.name)


VERBS: dict[str, Callable[[ProgramRequest, Workbench, FeatureItems, str], VerbResult]] = {
    "allow": partial(_decide, True),
    "disallow": partial(_decide, False),
    "reopen": partial(_decide, None),
    "accept": _accept,
    "attach": _attach,
    "detach": _detach,
    "undo": _undo,
}
