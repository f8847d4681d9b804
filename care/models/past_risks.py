"""Each patient's risk on the worklists before, in eight bytes a list once those are packed."""

from collections.abc import Iterator
from math import isnan
from operator import itemgetter
from typing import Any

import numpy as np
from django.db import models

from care.models.worklists import Entry, Worklist

PATIENTS_IN_A_BLOCK = 120  # Four blocks fill a page of SQLite.
RISK = np.dtype("<f8")
ABOUT = ("worklist__dated", "worklist", "worklist__release__number", "worklist__cohort")


class RiskBlock(models.Model):
    """A packed worklist's risks for a run of patients' keys, so one patient's are a small read."""

    worklist = models.ForeignKey(Worklist, models.CASCADE, related_name="risk_blocks")
    number = models.PositiveBigIntegerField(help_text="A patient's key, over the size of a block.")
    risks = models.BinaryField(help_text="NaN for a patient who was not ranked.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["number", "worklist"], name="each_risk_block_once")
        ]

    def __str__(self) -> str:
        return f"Risk block {self.pk}"


def risk_blocks_of(worklist: Worklist) -> list[RiskBlock]:
    """The risks of a worklist's entries, as unsaved blocks."""
    lines = worklist.entries.filter(rank__gt=0).values_list("patient", "risk")
    found = np.array(list(lines), [("patient", int), ("risk", RISK)])
    numbers, block = np.unique(found["patient"] // PATIENTS_IN_A_BLOCK, return_inverse=True)
    risks = np.full((len(numbers), PATIENTS_IN_A_BLOCK), np.nan, RISK)
    risks[block, found["patient"] % PATIENTS_IN_A_BLOCK] = found["risk"]
    return [
        RiskBlock(worklist=worklist, number=number, risks=own.tobytes())
        for number, own in zip(numbers.tolist(), risks, strict=True)
    ]


def risk_history(patient: int) -> list[dict[str, Any]]:
    """The patient's risk in each cohort that had them, oldest first."""
    lines = Entry.objects.filter(patient=patient, worklist__in_history=True, rank__gt=0)
    # A packed list may still have their line too.
    found = {*lines.values_list(*ABOUT, "risk"), *_packed_risks(patient)}
    # A cohort that was scored again counts once.
    by_cohort = {
        cohort or -worklist: {"risk": risk, "as_of": dated, "release": release}
        for dated, worklist, release, cohort, risk in sorted(found, key=itemgetter(0, 1))
    }
    return list(by_cohort.values())


def _packed_risks(patient: int) -> Iterator[tuple[Any, ...]]:
    number, place = divmod(patient, PATIENTS_IN_A_BLOCK)
    blocks = RiskBlock.objects.filter(number=number, worklist__in_history=True)
    for *about, risks in blocks.values_list(*ABOUT, "risks"):
        if not isnan(risk := float(np.frombuffer(risks, RISK)[place])):
            yield *about, risk
