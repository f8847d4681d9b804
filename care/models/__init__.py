"""Worklists come and go with each release and refresh. Enrollments outlive them."""

from care.models.cards import CardText
from care.models.covers import Cover
from care.models.draws import Draw, DrawPlan, YearlyOutcome
from care.models.ehr import EhrSettings
from care.models.enrollments import Activity, Enrollment, PlanItem, Task
from care.models.events import Event, LedgerFile
from care.models.exports import ExportFile
from care.models.monitoring import Monitoring
from care.models.past_risks import RiskBlock
from care.models.worklists import Entry, Refresh, Worklist

__all__ = [
    "Activity",
    "CardText",
    "Cover",
    "Draw",
    "DrawPlan",
    "EhrSettings",
    "Enrollment",
    "Entry",
    "Event",
    "ExportFile",
    "LedgerFile",
    "Monitoring",
    "PlanItem",
    "Refresh",
    "RiskBlock",
    "Task",
    "Worklist",
    "YearlyOutcome",
]
