"""Routes outside care's namespace, for pages of lower packages whose work ends in care.

A lower package never calls care. It may only name these routes, link to care's pages (the
navigation bar, and "Refresh the worklist" on a cohort), and queue a kind of job in `JOB_KINDS`.
"""

from django.urls import path

from care.views import cohorts, hand_over, worklist_settings

urlpatterns = [
    path("members/hand-over/", hand_over.hand_over, name="hand_over"),
    path("cohorts/<int:pk>/delete/", cohorts.delete, name="delete_cohort"),
    path("settings/worklist/", worklist_settings.worklist_settings, name="worklist_settings"),
]
