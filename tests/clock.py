"""Another day on Django's clock."""

from datetime import UTC, datetime, time
from unittest.mock import patch

from django.utils import timezone


def on(day):
    """Within this, the clock runs on from noon of that day."""
    shift = timezone.make_aware(datetime.combine(day, time(12))) - datetime.now(UTC)

    class Shifted(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.now(tz) + shift

    return patch.object(timezone, "datetime", Shifted)
