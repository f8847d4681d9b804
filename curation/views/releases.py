"""Publishing the draft, and looking back at releases."""

from collections.abc import Callable
from functools import partial
from uuid import UUID

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from asthma_portal import audit
from asthma_portal.errors import InputError
from asthma_portal.programs.access import ProgramRequest
from asthma_portal.programs.models import Program
from cohorts.models import Patient
from curation import actions
from curation.changeover import models_compared, turnover
from curation.check_counts import listed_by_urgent
from curation.differences import PatientChanges, differences, reasons_by_patient
from curation.events import CurationEvent
from curation.flagged_patients import tally
from curation.forms import SignForm
from curation.live_patients import LivePatients
from curation.models import Release
from curation.views.workbench_page import at_workbench, page, page_of, saved, seen_by
from curation.words import Words
from curation.workbench import Workbench
from rules.explainer import Explainer
from rules.knowledge import Knowledge, as_applied

RELEASES_PER_PAGE = 25
CHANGES_PER_PAGE = 25
PATIENTS_PER_PAGE = 5
MOVES_PER_PAGE = 10


@at_workbench
def publish(request: ProgramRequest, bench: Workbench) -> HttpResponse:
    form = SignForm(request.POST or None)
    form.fields["note"].widget.attrs["autofocus"] = True
    if form.is_valid():
        sign = partial(actions.publish, program=bench.program, seen=seen_by(request))
        if signed := _try_to_sign(request, form, sign):
            return redirect(signed)
        bench = bench.reloaded()
    comparison = _comparison(request, bench, bench.live)
    # A slip in the note does not count as having read what changed meanwhile.
    seen = seen_by(request) if form.has_error("note") else bench.seen
    return page(request, bench, "publish", form=form, seen=seen, **comparison)


@at_workbench
def releases(request: ProgramRequest, bench: Workbench) -> HttpResponse:
    own = Release.objects.filter(program=bench.program).select_related("by", "restored_from")
    own = own.defer("stored_knowledge", "restored_from__stored_knowledge")
    listed = page_of(request, own, RELEASES_PER_PAGE)
    return page(request, bench, "releases", page=listed)


@at_workbench
def release(request: ProgramRequest, bench: Workbench, number: int) -> HttpResponse:
    found, form = _release(bench.program, number), SignForm(request.POST or None)
    if form.is_valid():
        if signed := _try_to_sign(request, form, partial(actions.restore, release=found)):
            return redirect(signed)
        bench = bench.reloaded()
    comparison = _comparison(request, bench, _baseline(found), found)
    return page(request, bench, "release", release=found, form=form, **comparison)


@at_workbench
@require_POST
def reset(request: ProgramRequest, bench: Workbench, number: int) -> HttpResponse:
    found = _release(bench.program, number)
    saved(request, bench, None, f"Reset the draft to {found}", lambda _: found.knowledge)
    return redirect("curation:workbench", bench.program.slug)


@at_workbench
def patients(request: ProgramRequest, bench: Workbench, number: int | None = None) -> HttpResponse:
    """Show whose reasons the draft, or a release, changes. Pages load this after the rest."""
    before, found = _pair(bench, number)
    both = _side(bench, before), _side(bench, found)
    changes = PatientChanges.between(*(reasons_by_patient(own, live) for own, _, live in both))
    listed = page_of(request, changes.changed, PATIENTS_PER_PAGE)
    keys = _keys(bench.program, [each.id for each in listed])
    audit.record(CurationEvent.COMPARED, by=request.user, program=bench.program, listed=keys)
    sides = {"before": before, "after": "The draft" if number is None else f"Release {number}"}
    return page(request, bench, "_patients", changes=changes, page=listed, **sides)


@at_workbench
def models(request: ProgramRequest, bench: Workbench, number: int | None = None) -> HttpResponse:
    """Set the draft's model, or a release's, beside the other. Pages load this after the rest."""
    before, found = _pair(bench, number)
    (*_, then), (*_, now) = _side(bench, before), _side(bench, found)
    changes, subgroups = turnover(then.ranking, now.ranking)
    listed = page_of(request, changes.in_turn, MOVES_PER_PAGE)
    keys = _keys(bench.program, list(listed))
    audit.record(CurationEvent.COMPARED, by=request.user, program=bench.program, listed=keys)
    context = {
        "comparison": models_compared(then.analysis, now.analysis),
        "turnover": changes,
        "subgroups": subgroups,
        "moves": changes.moves(list(listed)),
        "before": then.analysis,
        "after": now.analysis,
    }
    return page(request, bench, "_models", page=listed, **context)


def _pair(bench: Workbench, number: int | None) -> tuple[Release, Release | None]:
    """Get the release to compare with, and the numbered one. The draft is None."""
    found = None if number is None else _release(bench.program, number)
    before = _baseline(found) if found else bench.live
    if before is None:
        raise Http404
    return before, found


def _keys(program: Program, ids: list[str]) -> list[UUID]:
    """Get the patients' keys for the audit log, registering any who are on no worklist yet."""
    shown = Patient.objects.filter(program=program, record_number__in=ids)
    if shown.count() < len(ids):
        Patient.objects.register(program, ids)
    return list(shown.values_list("key", flat=True))


def _try_to_sign(
    request: ProgramRequest, form: SignForm, sign: Callable[..., Release]
) -> Release | None:
    try:
        signed = sign(by=request.user, **form.cleaned_data)
    except InputError as refusal:
        form.add_error(None, str(refusal))
        return None
    messages.success(request, f"{signed} is published.")
    return signed


def _release(program: Program, number: int) -> Release:
    own = Release.objects.select_related("analysis", "by", "job", "program")
    return get_object_or_404(own, program=program, number=number)


def _baseline(release: Release) -> Release | None:
    """Get the release to compare with: the published one or, for that one, the one before."""
    others = Release.objects.filter(program=release.program).exclude(pk=release.pk)
    return others.select_related("analysis").first()


def _comparison(
    request: ProgramRequest, bench: Workbench, before: Release | None, after: Release | None = None
) -> dict[str, object]:
    """Compare a release, or else the draft, with the one before it."""
    explainer, knowledge, live = _side(bench, after)
    sides = {"now": _figures(explainer, knowledge, live)}
    if before:
        sides["then"] = _figures(*_side(bench, before))
    binning, earlier = explainer.rule_set.binning, before.knowledge if before else Knowledge()
    words = Words.of(explainer, live.ranking.table)
    changes = differences(as_applied(earlier, binning), as_applied(knowledge, binning), words)
    listed = page_of(request, changes, CHANGES_PER_PAGE)
    return {"before": before, "counted": live, "page": listed, **sides}


def _side(bench: Workbench, release: Release | None) -> tuple[Explainer, Knowledge, LivePatients]:
    if release is None:
        return bench.explainer, bench.knowledge, bench.patients
    return release.explainer(), release.knowledge, bench.patients_of(release.analysis)


def _figures(explainer: Explainer, knowledge: Knowledge, live: LivePatients) -> dict[str, object]:
    return {
        "tally": tally(explainer, live.flagged),
        "flagged": len(live.flagged),
        "urgent": listed_by_urgent(knowledge.checks, live),
    }
