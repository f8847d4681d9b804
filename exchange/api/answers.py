"""What the API answers. These classes are the spec, and their docstrings are in it."""

from datetime import date, datetime
from uuid import UUID

from pydantic import BaseModel, ConfigDict, Field

from care.models.draws import Turn
from care.workflow import Status
from rules.rule_set import Grade


class Reply(BaseModel):
    model_config = ConfigDict(from_attributes=True)


class ErrorOut(Reply):
    status: int = Field(description="The HTTP status.")
    detail: str = Field(description="The cause, for a person to read.")


class AboutPatient(Reply):
    key: UUID = Field(description="The portal's key for the patient. It never changes.")
    patient_id: str = Field(description="The site's own ID.")


class WorklistOut(Reply):
    """The worklist that the risks come from."""

    number: int = Field(description="Each refresh, undo and release makes a new one.")
    is_live: bool = Field(description="False once a later one has replaced it.")
    release: int
    as_of: date = Field(description="The date of the data.")
    is_stale: bool = Field(description="Whether a weekly refresh has been missed.")
    from_test_rows: bool = Field(description="If so, these are past rows, not current patients.")
    warning: str
    outcome: str = Field(description="What the risk is of.")
    patients: int = Field(description="How many it ranks.")


class LineOut(AboutPatient):
    """A patient's line. One who has died has no rank or risk, and is not flagged."""

    name: str
    status: Status | None = Field(description="Null until someone has worked on the patient.")
    rank: int | None = Field(description="1 is the highest risk.")
    risk: float | None = Field(description="From 0 to 1.")
    flagged: bool
    urgent_check: bool = Field(description="Whether an urgent check puts them on the list.")
    draw: Turn | None = Field(description="In a running draw. Do not approach the `waiting`.")
    exclusion: str | None = Field(description="Why they are never flagged.")
    first_reason: str | None = Field(description="In a few words, for the flagged.")


class ItemOut(Reply):
    """One condition of a reason."""

    text: str
    label: str
    value: str = Field(description="The patient's own.")
    implication: str


class ReasonOut(Reply):
    """A rule that fits the patient."""

    sentence: str
    grade: Grade
    expected_rate: float = Field(description="Of the outcome, among patients who fit.")
    likely_rates: list[float] = Field(description="The low and high ends of a 95% range.")
    with_outcome: int
    matched: int
    items: list[ItemOut]
    interventions: list[str]


class ValueOut(Reply):
    """One of the patient's own values."""

    label: str
    value: str


class CheckOut(Reply):
    """A check that the patient meets."""

    name: str
    urgent: bool
    model_written: bool = Field(description="If so, no clinician has reviewed it.")
    conditions: list[ValueOut]
    interventions: list[str]


class InterventionOut(Reply):
    name: str
    description: str
    model_written: bool = Field(description="If so, no clinician has reviewed it.")


class TaskOut(AboutPatient):
    """Something still to be done."""

    number: int
    name: str
    due: date
    owner: str | None = Field(description="A username.")


class PlanItemOut(Reply):
    intervention: str
    done_at: datetime | None


class EnrollmentOut(AboutPatient):
    """Where the work on a patient stands."""

    status: Status
    owner: str | None = Field(description="A username.")
    referred: bool
    do_not_contact: bool
    listed_at: datetime = Field(description="When they were flagged, referred or picked.")
    last_contact: date | None = Field(description="The last call that reached them.")
    plan: list[PlanItemOut]


class EventOut(AboutPatient):
    """Something that a refresh found. If the data later amends it, it gets a new number."""

    number: int
    kind: str = Field(description="Such as `ed_visit`, `stay`, `death` or `urgent_check`.")
    what: str
    day: date
    raised_at: datetime
    closed_at: datetime | None = Field(description="Null while it needs attention.")


class PatientOut(LineOut):
    """A patient as their page has them. One whom the data no longer has is not ranked."""

    worklist: WorklistOut
    earlier_period: str | None = Field(description="Where their values are from, if not the last.")
    base_rate: float | None = Field(description="Of the outcome, among all patients.")
    explained: bool = Field(description="Whether a reason has a rate that explains the risk.")
    reasons: list[ReasonOut]
    contributions: list[ValueOut] = Field(description="What raises a risk that is not explained.")
    checks: list[CheckOut]
    interventions: list[InterventionOut]
    enrollment: EnrollmentOut | None
    tasks: list[TaskOut]
    events: list[EventOut] = Field(description="Those that need attention.")
    url: str = Field(description="Their page, which needs a sign-in.")


class ChangeOut(Reply):
    """A change to one patient or, with no `key`, a new worklist or a draw, which may change all."""

    at: datetime
    kind: str = Field(description="Such as `enroll`, `call`, `death` or `went_live`.")
    key: UUID | None
    patient_id: str | None


class ReferralOut(AboutPatient):
    number: int
    at: datetime


class PageOut(Reply):
    next_cursor: str | None = Field(description="Null on the last page.")
    next: str | None = Field(description="The address of the next page. Null on the last.")


class WorklistPage(PageOut):
    worklist: WorklistOut
    items: list[LineOut]


class EnrollmentPage(PageOut):
    items: list[EnrollmentOut]


class TaskPage(PageOut):
    items: list[TaskOut]


class EventPage(PageOut):
    items: list[EventOut]


class ChangePage(PageOut):
    items: list[ChangeOut]
    poll_cursor: str = Field(description="Send it as `cursor` later, to get what came after these.")
