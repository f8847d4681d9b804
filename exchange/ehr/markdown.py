"""Text that stays text in Markdown."""

import html
import re

MARKUP = re.compile(
    r"[\\`*_\[\]|~@$]"
    r"|:(?=//)|(?<=www)\."  # Some renderers make a link of a bare address.
    r"|^[#+=-]",
    re.IGNORECASE,
)
LIST_NUMBER = re.compile(r"^\d+(?=[.)]( |$))")


def escaped(text: str) -> str:
    """The text on one line, with nothing that Markdown or HTML would act on."""
    line = MARKUP.sub(r"\\\g<0>", " ".join(text.split()))
    return html.escape(LIST_NUMBER.sub(r"\g<0>\\", line), quote=False)
