"""Have workers delete exports that have expired."""

from asthma_portal.jobs.chores import chore
from care.actions.exports import discard_expired_exports

chore(discard_expired_exports)
