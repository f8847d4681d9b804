"""A patient's path through a program, as one table that guards and buttons both read."""

from dataclasses import dataclass

from django.db import models


class Status(models.TextChoices):
    TO_REVIEW = "to_review", "To review"
    CONTACTING = "contacting", "Contacting"
    ENROLLED = "enrolled", "Enrolled"
    DEFERRED = "deferred", "Deferred"
    DECLINED = "declined", "Declined"
    NOT_SUITABLE = "not_suitable", "Not suitable"
    DISCHARGED = "discharged", "Discharged"


OWNED = (Status.CONTACTING, Status.ENROLLED, Status.DEFERRED)
OPEN = (Status.TO_REVIEW, *OWNED)
CLOSED = (Status.DECLINED, Status.NOT_SUITABLE, Status.DISCHARGED)
OTHER = "Other"
CALL_STEPS = FIRST_CALL, NEXT_CALL = "Call the patient", "Call again"
REVIEW_REFERRAL = "Review the referral"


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


TRANSITIONS = (
    Move(
        "claim",
        "Start contacting",
        (Status.TO_REVIEW, Status.DEFERRED),
        Status.CONTACTING,
        next_step=FIRST_CALL,
    ),
    Move("enroll", "Enroll", (Status.CONTACTING,), Status.ENROLLED, next_step="Check in", days=14),
    Move(
        "decline",
        "Declined",
        (Status.CONTACTING,),
        Status.DECLINED,
        ("Not interested", "No time", "Feels well", "Could not be reached", OTHER),
    ),
    Move(
        "defer",
        "Defer",
        (Status.TO_REVIEW, Status.CONTACTING),
        Status.DEFERRED,
        ("Asked to be called later", "In the hospital", "Waiting for a place", OTHER),
        next_step="Review again",
        days=30,
    ),
    Move(
        "rule_out",
        "Not suitable",
        (Status.TO_REVIEW, Status.CONTACTING, Status.DEFERRED),
        Status.NOT_SUITABLE,
        ("In another program", "Needs are met", "Record is wrong", "Moved away", "Died", OTHER),
    ),
    Move(
        "discharge",
        "Discharge",
        (Status.ENROLLED,),
        Status.DISCHARGED,
        ("Goals met", "Left the program", "Lost contact", "Moved away", "Died", OTHER),
    ),
    Move("hand_back", "Hand back", (Status.CONTACTING, Status.DEFERRED), Status.TO_REVIEW),
    Move("reopen", "Reopen", CLOSED, Status.TO_REVIEW),
)
MOVES = {move.name: move for move in TRANSITIONS}


def moves_from(status: str) -> list[Move]:
    """The moves that a status allows, likeliest first."""
    return [move for move in TRANSITIONS if status in move.sources]
