"""How caseload.zip was made: this script, piped into the `shell` command of release 0.1.0.

That installation was restored from tests/stored/0.1.0.zip, and backed up again afterwards.
Each patient is known by their rank.
"""

from datetime import date

from asthma_portal.programs.models import Program, User
from care.actions import enrollments
from care.models import Worklist
from care.workflow import MOVES

program, by = Program.objects.get(), User.objects.get()
entries = Worklist.objects.live(program).entries.in_full()


def do(rank, verb, **fields):
    return getattr(enrollments, verb)(entry=entries.get(rank=rank), by=by, **fields)


def move(rank, *names, **fields):
    return [do(rank, "decide", move=MOVES[name], **fields) for name in names]


for rank in range(2, 8):
    move(rank, "claim", "enroll", due=date(2040, 1, rank), interventions=["Spacer"])
do(3, "add_note", note="Works nights.", next_step="Mail the plan", due=date(2040, 2, 1))
do(4, "complete_step", next_step="Check in")
do(5, "record_call", result="Reached", due=date(2040, 3, 1))
slip = do(6, "add_note", next_step="A slip", due=date(2040, 4, 1))
do(6, "correct", activity_id=slip.pk, note="Wrong patient.")
move(7, "discharge", reason="Died")
do(7, "add_note", next_step="Call again", due=date(2040, 5, 1))
move(8, "claim", "decline", reason="Could not be reached")
move(9, "claim", "decline", reason="No time")
move(10, "defer", reason="In the hospital", due=date(2040, 6, 1))
do(10, "refer", note="Worse.")
