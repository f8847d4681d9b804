"""The site's day for a FHIR date, which may be a year, a month, a day or an instant."""

import re
from calendar import monthrange
from datetime import date, datetime
from zoneinfo import ZoneInfo

from cohorts.fhir.files import Malformed

PARTIAL = re.compile(r"(\d{4})(?:-(\d\d))?")
DAY_LENGTH = len("2020-01-31")


def is_vague(text: str) -> bool:
    return len(text) in (len("2020"), len("2020-01"))


class Days:
    """Counts the dates that were `vague`, the `times`, and those of them that were `in_utc`."""

    def __init__(self, zone: str | None) -> None:
        self._zone = ZoneInfo(zone) if zone else None
        self.vague = self.times = self.in_utc = 0

    def of(self, text: str, element: str) -> date | None:
        """A year or a month is taken at its end, so that nothing is known before it happened."""
        try:
            if not text:
                return None
            if text[7:8] == "-":
                return self._of_time(text) if len(text) > DAY_LENGTH else date.fromisoformat(text)
            if not (found := PARTIAL.fullmatch(text)):
                raise ValueError
            self.vague += 1
            year, month = int(found[1]), int(found[2] or 12)
            return date(year, month, monthrange(year, month)[1])
        except (ValueError, OverflowError) as error:
            raise Malformed(f"{element} is not a date such as 2024-01-31.") from error

    def first_of(self, text: str, element: str) -> date | None:
        """For the start of a span, where a year or a month is taken at its beginning."""
        return self.of(f"{text}-01-01"[:DAY_LENGTH] if is_vague(text) else text, element)

    def _of_time(self, text: str) -> date:
        moment = datetime.fromisoformat(text.replace(":60", ":59"))  # FHIR allows a leap second.
        if not self._zone:
            self.times += 1
            self.in_utc += text.endswith(("Z", "+00:00"))
        elif moment.tzinfo and 1 < moment.year < date.max.year:
            moment = moment.astimezone(self._zone)
        return moment.date()
