"""Worklists come and go with each release and refresh. Enrollments outlive them."""

from care.models.enrollments import Activity, Enrollment, PlanItem
from care.models.worklists import Entry, Refresh, Worklist

__all__ = ["Activity", "Enrollment", "Entry", "PlanItem", "Refresh", "Worklist"]
