"""Filters and tags that every template has without loading them."""

from collections.abc import Mapping
from html import escape
from urllib.parse import urlencode

from django import template
from django.conf import settings
from django.utils.html import format_html
from django.utils.safestring import SafeString

register = template.Library()
UNKNOWN = "–"


@register.filter
def percent(share: float | None, places: int = 0) -> str:
    """0.123 as 12%. A share that is not quite none or all never rounds to 0% or 100%."""
    if not isinstance(share, int | float) or share != share:
        return UNKNOWN
    step = 10 ** -(places + 2)
    if 0 < share <= step / 2:
        return f"<{step:.{places}%}"
    if 1 - step / 2 <= share < 1:
        return f">{1 - step:.{places}%}"
    return f"{share:.{places}%}"


@register.filter
def duration(seconds: float | None) -> str:
    if seconds is None:
        return UNKNOWN
    if seconds < 10:
        return f"{seconds:.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes else f"{rest} s"


@register.simple_tag
def options(labels: Mapping[object, str], chosen: object = None) -> str:
    """A select's options, from their labels by value. A loop takes several times as long."""
    return SafeString(
        "".join(
            f'<option value="{escape(str(value))}"{" selected" * (value == chosen)}>'
            f"{escape(label)}</option>"
            for value, label in labels.items()
        )
    )


@register.simple_block_tag
def empty_state(content: str, title: str) -> str:
    """What a page shows in place of an empty list: a title, and what to do next."""
    return format_html('<div class="empty-state"><h2>{}</h2>{}</div>', title, content)


@register.inclusion_tag("pages/_session_script.html", takes_context=True)
def session_script(context: template.RequestContext) -> dict[str, object]:
    """static/session.js, told the idle limit and the roles that this page is for."""
    request = context["request"]
    roles = getattr(request, "page_roles", ())
    page = urlencode({"program": request.program.slug, "role": roles}, doseq=True) if roles else ""
    return {"request": request, "page": page, "limit": settings.SESSION_COOKIE_AGE}
