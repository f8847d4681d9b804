"""Registers the chores that discard abandoned uploads, and the batches of stopped builds."""

from asthma_portal.jobs.chores import chore
from cohorts.uploads.actions import discard_abandoned, drop_stopped_batches

chore(discard_abandoned)
chore(drop_stopped_batches)
