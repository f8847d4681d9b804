"""The generator under its released name. It lives in `cohorts.synthetic`."""

from cohorts.synthetic import write_extract

__all__ = ["write_extract"]
