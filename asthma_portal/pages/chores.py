"""Have workers delete old form submissions."""

from asthma_portal.jobs.chores import chore
from asthma_portal.pages.submissions import forget_old_submissions

chore(forget_old_submissions)
