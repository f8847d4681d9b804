"""What the audit log says of work with patients and worklists."""

from django.db import models


class CareEvent(models.TextChoices):
    WORKLIST_VIEWED = "care.worklist_viewed", "Viewed a page of the worklist"
    PATIENT_VIEWED = "care.patient_viewed", "Viewed a patient"
    RECORDS_VIEWED = "care.records_viewed", "Viewed a patient's records"
    EXPORTED = "care.exported", "Exported a list of patients"
    CLAIMED = "care.claim", "Started contacting a patient"
    ENROLLED = "care.enroll", "Enrolled a patient"
    DECLINED = "care.decline", "Recorded that a patient declined"
    DEFERRED = "care.defer", "Deferred a patient"
    RULED_OUT = "care.rule_out", "Marked a patient as not suitable"
    DISCHARGED = "care.discharge", "Discharged a patient"
    HANDED_BACK = "care.hand_back", "Handed a patient back"
    REOPENED = "care.reopen", "Reopened a patient"
    REFERRED = "care.referral", "Referred a patient"
    ASSIGNED = "care.assignment", "Assigned a patient"
    CALLED = "care.call", "Recorded a call"
    NOTED = "care.note", "Added a note"
    TASK_DONE = "care.task_done", "Completed a next step"
    PLANNED = "care.plan", "Changed a care plan"
    CORRECTED = "care.correction", "Corrected a patient's history"
    REFRESH_STARTED = "care.refresh_started", "Started a refresh"
    REFRESH_ACCEPTED = "care.refresh_accepted", "Accepted data that was held back"
    UNDO_STARTED = "care.undo_started", "Started to undo a refresh"
    WENT_LIVE = "care.went_live", "Put a worklist live"
