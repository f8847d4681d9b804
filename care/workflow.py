"""A patient's path through a program, as one table that guards and buttons both read."""

from dataclasses import dataclass

from django.db import models

from asthma_portal.programs.models import Program


class Status(models.TextChoices):
    TO_REVIEW = "to_review", "To review"
    CONTACTING = "contacting", "Contacting"
    ENROLLED = "enrolled", "Enrolled"
    DEFERRED = "deferred", "Deferred"
    DECLINED = "declined", "Declined"
    UNREACHED = "unreached", "Could not be reached"
    NOT_SUITABLE = "not_suitable", "Not suitable"
    DISCHARGED = "discharged", "Discharged"
    DIED = "died", "Died"


OWNED = (Status.CONTACTING, Status.ENROLLED, Status.DEFERRED)
OPEN = (Status.TO_REVIEW, *OWNED)
REOPENABLE = (Status.DECLINED, Status.UNREACHED, Status.NOT_SUITABLE, Status.DISCHARGED)
CLOSED = (*REOPENABLE, Status.DIED)
COME_BACK = (Status.TO_REVIEW, Status.DEFERRED, Status.DECLINED, Status.UNREACHED)
OTHER = "Other"

FIRST_CALL, NEXT_CALL, CHECK_IN = "Call the patient", "Call again", "Check in"
HOSPITAL_CALL, REVIEW_VISIT = "Call after the hospital visit", "Review the hospital visit"
REVIEW_REFERRAL, REVIEW_AGAIN = "Review the referral", "Review again"
READ_ANSWER = "Read the clinician's answer"
INSTEAD_OF_CALLING = {
    **dict.fromkeys((FIRST_CALL, NEXT_CALL, CHECK_IN), "Review the chart"),
    HOSPITAL_CALL: REVIEW_VISIT,
}
WORKFLOW_TASKS = {*INSTEAD_OF_CALLING, REVIEW_VISIT, REVIEW_REFERRAL, REVIEW_AGAIN}
DAYS_TO_CALL, DAYS_BETWEEN_CHECK_INS = 2, 30
CONTROL_TESTS = {"ACT": range(5, 26), "Childhood ACT": range(28), "TRACK": range(101)}


class Call(models.TextChoices):
    REACHED = "Reached", "Reached"
    NO_ANSWER = "No answer", "No answer"
    LEFT_MESSAGE = "Left a message", "Left a message"
    WRONG_NUMBER = "Wrong number", "Wrong number"


@dataclass(frozen=True)
class Move:
    """A change of status that a care manager can make.

    A move with `reasons` needs one of them. `next_step` falls due after `days` by default.
    """

    name: str
    label: str
    sources: tuple[Status, ...]
    target: Status
    reasons: tuple[str, ...] = ()
    next_step: str = ""
    days: int = 0

    @property
    def asks(self) -> bool:
        """Whether it takes a reason or a date, and so more than one click."""
        return bool(self.reasons or self.days)

    @property
    def closes(self) -> bool:
        return self.target in CLOSED

    def reasons_in(self, program: Program) -> tuple[str, ...]:
        """The reasons to choose from: those that the admin set, and then the move's own."""
        chosen = program.reasons_for(self.name) if self.name in ("decline", "discharge") else ()
        return (*(reason for reason in chosen if reason not in self.reasons), *self.reasons)

    def target_for(self, reason: str) -> Status:
        """A death, or a patient who was never reached, is that whichever move records it."""
        named = {each.label.casefold(): each for each in (Status.DIED, Status.UNREACHED)}
        status = named.get(reason.casefold(), self.target)
        return self.target if (self.name, status) == ("discharge", Status.UNREACHED) else status


TRANSITIONS = (
    Move(
        "claim",
        "Start contacting",
        (Status.TO_REVIEW, Status.DEFERRED),
        Status.CONTACTING,
        next_step=FIRST_CALL,
    ),
    Move("enroll", "Enroll", (Status.CONTACTING,), Status.ENROLLED, next_step=CHECK_IN, days=14),
    Move("decline", "Declined", (Status.CONTACTING,), Status.DECLINED, (OTHER,)),
    Move("unreached", "Could not be reached", (Status.CONTACTING,), Status.UNREACHED),
    Move(
        "defer",
        "Defer",
        (Status.TO_REVIEW, Status.CONTACTING),
        Status.DEFERRED,
        ("Asked to be called later", "In the hospital", "Waiting for a place", OTHER),
        next_step=REVIEW_AGAIN,
        days=30,
    ),
    Move(
        "rule_out",
        "Not suitable",
        (Status.TO_REVIEW, Status.CONTACTING, Status.DEFERRED),
        Status.NOT_SUITABLE,
        ("In another program", "Needs are met", "Record is wrong", "Moved away", "Died", OTHER),
    ),
    Move("discharge", "Discharge", (Status.ENROLLED,), Status.DISCHARGED, ("Died", OTHER)),
    Move("hand_back", "Hand back", (Status.CONTACTING, Status.DEFERRED), Status.TO_REVIEW),
    Move("reopen", "Reopen", REOPENABLE, Status.TO_REVIEW),
)
MOVES = {move.name: move for move in TRANSITIONS}


def moves_from(status: str) -> list[Move]:
    """The moves that a status allows, likeliest first."""
    return [move for move in TRANSITIONS if status in move.sources]
