from django.db import models


class Event(models.TextChoices):
    WORKLIST_VIEWED = "care.worklist_viewed", "Viewed a page of the worklist"
    PATIENT_VIEWED = "care.patient_viewed", "Viewed a patient"
    RECORDS_VIEWED = "care.records_viewed", "Viewed a patient's records"
    EXPORTED = "care.exported", "Exported a list of patients"
    DECIDED = "care.decision", "Changed a patient's status"
    REFERRED = "care.referral", "Referred a patient"
    ASSIGNED = "care.assignment", "Assigned a patient"
    CALLED = "care.call", "Recorded a call"
    NOTED = "care.note", "Added a note"
    TASK_DONE = "care.task_done", "Completed a next step"
    PLANNED = "care.plan", "Changed a care plan"
    CORRECTED = "care.correction", "Corrected a patient's history"
    REFRESH_STARTED = "care.refresh_started", "Started a refresh"
    UNDO_STARTED = "care.undo_started", "Started to undo a refresh"
    WENT_LIVE = "care.went_live", "Put a worklist live"
