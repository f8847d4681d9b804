"""The link from a patient's page to their chart in the EHR."""

from django import template

from care.models import EhrSettings, Entry

register = template.Library()


@register.simple_tag
def chart_address(entry: Entry) -> str:
    return EhrSettings.objects.of(entry.worklist.program).chart_of(entry.patient)
