"""What a caller may send: each address's query, and the body of a referral."""

import re
from datetime import UTC, datetime
from typing import Annotated, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationInfo, model_validator
from pydantic.json_schema import SkipJsonSchema

from care.forms import LONGEST_NOTE
from care.workflow import Status

PER_PAGE, MOST_PER_PAGE = 1_000, 5_000
EARLIEST, LATEST = datetime(1970, 1, 1, tzinfo=UTC), datetime(9999, 1, 1, tzinfo=UTC)
WITH_ITS_ZONE = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[-+]\d\d:\d\d)")


def _moment(text: str) -> datetime:
    """An RFC 3339 time. Where a query was not encoded, its "+" has become a space."""
    if not WITH_ITS_ZONE.fullmatch(text := text.upper().replace(" ", "+")):
        raise ValueError("give a time with its zone, such as 2026-01-31T08:00:00Z")
    return min(max(datetime.fromisoformat(text), EARLIEST), LATEST)


Moment = Annotated[datetime, BeforeValidator(_moment)]
LeftOut = SkipJsonSchema[None]  # A query cannot say null.


class Question(BaseModel):
    """A query. A misspelled filter is refused, as ignoring it would give a believable list."""

    @model_validator(mode="after")
    def _has_only_its_own_parameters(self, info: ValidationInfo) -> Self:
        known = type(self).model_fields
        for name, values in (info.context or {})["request"].GET.lists():
            if name not in known or len(values) > 1:
                raise ValueError(f"this address takes {', '.join(known)}, and each only once")
        return self


class PageQuery(Question):
    cursor: str = Field(
        "",
        pattern=r"^([a-z]{1,12}\.[0-9]{1,15}\.[0-9]{1,15})?$",
        description="The `next_cursor` of the page before. Send the same filters with it.",
    )
    limit: int = Field(PER_PAGE, ge=1, le=MOST_PER_PAGE, description="The most items on a page.")


class WorklistQuery(PageQuery):
    only: Literal["flagged"] | LeftOut = Field(None, description="Leave out all but the flagged.")


class EnrollmentQuery(PageQuery):
    status: Status | LeftOut = Field(None, description="Only those with this status.")


class EventQuery(PageQuery):
    only: Literal["open"] | LeftOut = Field(None, description="Only those that need attention.")
    since: Moment | LeftOut = Field(None, description="Only those raised at this time or later.")


class ChangeQuery(PageQuery):
    since: Moment | LeftOut = Field(None, description="Only those made at this time or later.")


class PatientQuery(Question):
    patient_id: str = Field(
        pattern=r"^[^\x00]+$", description="The site's own ID, exactly as the data has it."
    )


class ReferralIn(BaseModel):
    model_config = ConfigDict(extra="forbid")

    note: str = Field(
        max_length=LONGEST_NOTE,
        pattern=r"^[^\x00]*[^\x00\s][^\x00]*$",
        description="Why the patient is referred. The care managers read it.",
    )
