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
from curation.differences import PatientChanges, differences, reasons_by_patient
from curation.events import CurationEvent
from curation.flagged_patients import FlaggedPatients, flagged_of, tally
from curation.forms import SignForm
from curation.models import Release
from curation.views.workbench_page import at_workbench, page, page_of, saved, seen_by
from curation.words import Words
from curation.workbench import Workbench
from rules.explainer import Explainer
from rules.knowledge import Knowledge, as_applied
from scoring.models import Analysis

RELEASES_PER_PAGE = 25
CHANGES_PER_PAGE = 25
PATIENTS_PER_PAGE = 5


@at_workbench
def publish(request: ProgramRequest, bench: Workbench) -> HttpResponse:
    form = SignForm(request.POST or None)
    form.fields["note"].widget.attrs["autofocus"] = True
    if form.is_valid():
        sign = partial(actions.publish, program=bench.program, seen=seen_by(request))
        if signed := _try_to_sign(request, form, sign):
            return redirect(signed)
        bench = bench.reloaded()
    comparison = _comparison(request, bench.live, bench.explainer, bench.knowledge, bench.analysis)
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
    comparison = _comparison(
        request, _baseline(found), found.explainer(), found.knowledge, found.analysis
    )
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
    if number is None:
        before, explainer, flagged = bench.live, bench.explainer, bench.flagged
    else:
        found = _release(bench.program, number)
        before, explainer, flagged = _baseline(found), found.explainer(), _flagged(found.analysis)
    if before is None:
        raise Http404
    changes = PatientChanges.between(
        reasons_by_patient(before.explainer(), _flagged(before.analysis)),
        reasons_by_patient(explainer, flagged),
    )
    listed = page_of(request, changes.changed, PATIENTS_PER_PAGE)
    keys = _keys(bench.program, [each.id for each in listed])
    audit.record(CurationEvent.COMPARED, by=request.user, program=bench.program, listed=keys)
    sides = {"before": before, "after": "The draft" if number is None else f"Release {number}"}
    return page(request, bench, "_patients", changes=changes, page=listed, **sides)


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


def _flagged(analysis: Analysis) -> FlaggedPatients:
    return flagged_of(analysis.rule_set(), analysis.ranking(), analysis)


def _comparison(
    request: ProgramRequest,
    before: Release | None,
    explainer: Explainer,
    knowledge: Knowledge,
    analysis: Analysis,
) -> dict[str, object]:
    binning, flagged = explainer.rule_set.binning, _flagged(analysis)
    sides = {"now": (tally(explainer, flagged), len(flagged))}
    earlier = before.knowledge if before else Knowledge()
    if before:
        flagged = _flagged(before.analysis)
        sides["then"] = (tally(before.explainer(), flagged), len(flagged))
    changes = differences(
        as_applied(earlier, binning), as_applied(knowledge, binning), Words.of(explainer)
    )
    listed = page_of(request, changes, CHANGES_PER_PAGE)
    return {"before": before, "analysis": analysis, "page": listed, **sides}
