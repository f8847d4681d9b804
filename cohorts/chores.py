"""Registers the chore that discards abandoned uploads."""

from asthma_portal.jobs.chores import chore
from cohorts.uploads.actions import discard_abandoned

chore(discard_abandoned)
