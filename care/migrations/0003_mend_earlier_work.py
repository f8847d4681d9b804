"""Brings what 0.1.0 stored into line with how referrals, corrections, search and filters now work."""

from datetime import timedelta

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.models import Q

from care.models.names import search_text

REVIEW_REFERRAL = "Review the referral"
BATCH = 2_000


def restore_steps_that_referrals_replaced(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    erased = Q(next_step=REVIEW_REFERRAL) | Q(status="deferred", due=None)
    for enrollment in apps.get_model("care.Enrollment").objects.filter(erased, referred=True):
        enrollment.referral_due, step, due = enrollment.due, "", None
        for line in enrollment.activities.filter(correction=None).order_by("id").defer("shown"):
            if line.kind == "referral":
                continue
            reached = line.reason == "Reached" and step in ("Call the patient", "Call again")
            done = line.kind == "task_done" and line.reason == step
            if line.status or line.due or reached or done:
                step, due = line.next_step, line.due
        enrollment.next_step, enrollment.due = step, due
        enrollment.save()


def unlist_those_with_nothing_standing(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    standing = apps.get_model("care.Activity").objects.filter(correction=None)
    worked_on = standing.exclude(kind__in=("plan", "correction")).values("enrollment")
    unplanned = apps.get_model("care.Enrollment").objects.filter(plan=None)
    unplanned.exclude(pk__in=worked_on).update(listed_at=None)


def link_plans_to_their_decisions(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    """A decision's interventions were added in its transaction, as the line right after it."""
    lines = apps.get_model("care.Activity").objects.defer("shown")
    for added in lines.filter(kind="plan", reason="Added"):
        just_before = Q(pk__lt=added.pk, at__gte=added.at - timedelta(seconds=1))
        own = lines.filter(just_before, enrollment=added.enrollment_id)
        if decision := own.filter(status="enrolled", correction=None).first():
            for item in decision.enrollment.plan.all():
                if f"; {item.intervention}; " in f"; {added.note}; ":
                    item.decision = decision
                    item.save()


def fold_search_again(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    """Of the lines that can still be searched: the live ones, and those a refresh may copy."""
    entries = apps.get_model("care.Entry").objects
    searchable = entries.filter(Q(worklist__is_live=True) | Q(patient__enrollment__isnull=False))
    lines = searchable.exclude(search="").values_list(
        "pk", "search", "patient__record_number", "details"
    )
    changed = [
        (text, pk)
        for pk, stored, record_number, details in lines.iterator(BATCH)
        if (text := search_text([record_number, *(value for _, value in details)])) != stored
    ]
    with editor.connection.cursor() as cursor:
        cursor.executemany("UPDATE care_entry SET search = %s WHERE id = %s", changed)


def let_filters_find_unranked_lines(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    for worklist in apps.get_model("care.Worklist").objects.filter(is_live=True):
        for entry in worklist.entries.filter(rank=None, groups=""):
            for group, (label, values) in enumerate(worklist.groups):
                if value := dict(entry.details).get(label):
                    if value not in values:
                        values.append(value)
                    entry.groups += f"|{group}.{values.index(value)}|"
            entry.save()
        worklist.save()


class Migration(migrations.Migration):
    dependencies = [
        ("cohorts", "0003_record_number"),
        ("care", "0002_referrals_corrections_and_search"),
    ]

    operations = [
        migrations.RunPython(step, migrations.RunPython.noop)
        for step in (
            restore_steps_that_referrals_replaced,
            unlist_those_with_nothing_standing,
            link_plans_to_their_decisions,
            fold_search_again,
            let_filters_find_unranked_lines,
        )
    ]
