"""The site's day for a FHIR date, which may be a year, a month, a day or an instant."""

import re
from calendar import monthrange
from datetime import MAXYEAR, MINYEAR, UTC, date, datetime
from zoneinfo import ZoneInfo

from cohorts.fhir.files import Malformed

PARTIAL = re.compile(r"(\d{4})(?:-(\d\d))?")
DAY_LENGTH = len("2020-01-31")


def is_vague(text: str) -> bool:
    return len(text) in (len("2020"), len("2020-01"))


class Days:
    """Counts the dates that were `vague`, and the times `in_utc` that had no zone to move to."""

    def __init__(self, zone: str | None) -> None:
        self._zone = ZoneInfo(zone) if zone else None
        self.vague = self.in_utc = 0

    def of(self, text: str, element: str) -> date | None:
        if not text:
            return None
        try:
            if text[7:8] != "-":
                return self._end_of(text)
            try:
                moment = datetime.fromisoformat(text)
            except ValueError:  # FHIR allows a leap second.
                moment = datetime.fromisoformat(text.replace(":59:60", ":59:59"))
        except ValueError as error:
            raise Malformed(f"{element} is not a date such as 2024-01-31.") from error
        if self._zone is None:
            if moment.tzinfo is UTC:
                self.in_utc += 1
        elif moment.tzinfo and MINYEAR < moment.year < MAXYEAR:
            return moment.astimezone(self._zone).date()
        return moment.date()

    def first_of(self, text: str, element: str) -> date | None:
        """For the start of a span, where a year or a month is taken at its beginning."""
        return self.of(f"{text}-01-01"[:DAY_LENGTH] if is_vague(text) else text, element)

    def _end_of(self, text: str) -> date:
        """A year or a month is taken at its end, so that nothing is known before it happened."""
        if not (found := PARTIAL.fullmatch(text)):
            raise ValueError
        self.vague += 1
        year, month = int(found[1]), int(found[2] or 12)
        return date(year, month, monthrange(year, month)[1])
