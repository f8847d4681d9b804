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
from curation.forms import NameForm
from curation.models import Edit
from curation.review import Review
from curation.views.links import FEATURES, renumbered
from curation.views.workbench_page import at_workbench, edit, go_to, page, seen_by
from curation.words import DECISIONS
from curation.workbench import FeatureItems, Workbench
from rules.knowledge import Intervention, editing
from rules.knowledge.starter import starter_named

RECENT_EDITS = 4


@dataclass(frozen=True)
class Done:
    """What to tell the clinician, and where to go on: a feature's name, and a range's number."""

    said: str
    feature: str | None
    range: int | None = None


@at_workbench
def feature(
    request: ProgramRequest, bench: Workbench, number: int, analysis: int | None = None
) -> HttpResponse:
    topic = bench.features[renumbered(request, bench, FEATURES, number, analysis)]
    if not topic.marks:
        return go_to(request, f"{topic.url}wording/")
    if request.method != "POST":
        return _review(request, bench, topic)
    require_same_analysis(bench.analysis.pk, seen_by(request))
    verb, _, subject = request.POST.get("do", "").partition(":")
    if verb not in VERBS:
        raise BadRequest("There is no such verb.")
    try:
        done = VERBS[verb](request, bench, topic, subject)
    except InputError as refusal:
        now = bench.reloaded()
        if topic.name not in now.topic_named:
            return _leave(request, str(refusal), messages.ERROR)
        return _review(request, now, now.topic_named[topic.name], refusal=refusal)
    return _go_on(request, bench, done)


def _go_on(request: ProgramRequest, before: Workbench, done: Done) -> HttpResponse:
    now = before.reloaded()
    topic = now.topic_named.get(done.feature or "")
    if topic is None or not request.htmx:
        return _leave(request, done.said, messages.SUCCESS, topic)
    counts = ("rules", "explained", "with_action")
    gains = {name: getattr(now.tally, name) - getattr(before.tally, name) for name in counts}
    response = _review(request, now, topic, done=done, gains=gains)
    return response if topic.url == request.path else push_url(response, topic.url)


def _leave(
    request: ProgramRequest, said: str, level: int, to: FeatureItems | None = None
) -> HttpResponse:
    messages.add_message(request, level, said)
    url = to.url if to else reverse("curation:workbench", args=[request.program.slug])
    return go_to(request, url)


def _review(
    request: ProgramRequest, bench: Workbench, topic: FeatureItems, **more: object
) -> HttpResponse:
    review = Review(bench, topic)
    edits = Edit.objects.filter(program=bench.program, features__name=topic.name)
    return page(
        request,
        bench,
        "feature",
        topic=topic,
        review=review,
        advice=advise(bench, topic),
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
    topic: FeatureItems,
    subject: str,
) -> Done:
    own = {str(number): number for number in bench.binning.items_of[topic.name]}
    if (number := own.get(subject)) is None:
        raise Http404
    verb = "Reopened" if allowed is None else DECISIONS[allowed]
    summary = f"{verb} “{bench.words.item(bench.binning.items[number])}”"
    change = partial(editing.with_decision, binning=bench.binning, number=number, allowed=allowed)
    edit(request, summary, change)
    return Done(f"{summary}.", topic.name, number)


def _accept(request: ProgramRequest, bench: Workbench, topic: FeatureItems, subject: str) -> Done:
    """Goes on to the next open feature. Once there is none, it walks through them in order."""
    review = Review(bench, topic)
    summary = f"Accepted {count_of(topic.undecided, 'mark')} for “{topic.label}”"
    change = partial(editing.with_accepted, binning=bench.binning, feature=topic.name)
    made = edit(request, summary, change)
    following = bench.open_from(review.place + 1)
    if following in (None, topic):
        following = None if made else review.following
    if following is None:
        return Done("Every feature is reviewed.", None)
    return Done(f"{summary}." if made else "", following.name)


def _attach(request: ProgramRequest, bench: Workbench, topic: FeatureItems, subject: str) -> Done:
    """A typed name goes on every range. An offer that is taken goes on those it fits."""
    form = NameForm({"name": subject or request.POST.get("name")})
    if not form.is_valid():
        raise InputError(str(form.errors["name"][0]))
    if not Review(bench, topic).takes_interventions:
        raise InputError("No range here is allowed. Allow one first, then attach it.")
    name, wording = form.cleaned_data["name"], bench.words.wording[topic.name]
    starter = starter_named(name)
    intervention = starter.held_in(bench.knowledge) if starter else Intervention(name)
    change = partial(
        editing.with_attached, binning=bench.binning, feature=topic.name, intervention=intervention
    )
    if starter and subject:
        change = partial(change, implies=partial(starter.implies, wording=wording))
    summary = f"Attached “{intervention.name}” to “{topic.label}”"
    made = edit(request, summary, change)
    return Done(f"{summary}." if made else "It is attached already.", topic.name)


def _detach(request: ProgramRequest, bench: Workbench, topic: FeatureItems, subject: str) -> Done:
    summary = f"Took “{subject}” off “{topic.label}”"
    change = partial(editing.with_detached, binning=bench.binning, feature=topic.name, name=subject)
    edit(request, summary, change)
    return Done(f"{summary}.", topic.name)


def _undo(request: ProgramRequest, bench: Workbench, topic: FeatureItems, subject: str) -> Done:
    """Goes to the feature that it changed, so that the clinician sees what happened."""
    undone = actions.undo(program=bench.program, by=request.user, seen=seen_by(request))
    names = [name for name in (undone.before | undone.after).features if name in bench.topic_named]
    return Done(f"Undid: {undone}.", names[0] if len(names) == 1 else topic.name)


VERBS: dict[str, Callable[[ProgramRequest, Workbench, FeatureItems, str], Done]] = {
    "allow": partial(_decide, True),
    "disallow": partial(_decide, False),
    "reopen": partial(_decide, None),
    "accept": _accept,
    "attach": _attach,
    "detach": _detach,
    "undo": _undo,
}
