"""Have workers delete used JWTs that have expired, and cards too old for feedback."""

from asthma_portal.jobs.chores import chore
from exchange.cds.actions import forget_old_calls

chore(forget_old_calls)
