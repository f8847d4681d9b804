"""A real worker with one fault. Run this module with the arguments QUEUE FAULT STAGE.

KILL and STOP are signals that it sends itself when a job reaches the stage. The stage STORING is
the moment when a result is written and not yet committed. FULL sends stored files to /dev/full.
"""

import os
import signal
import sys
import threading
from contextlib import contextmanager, nullcontext
from functools import partial

from asthma_portal.process import installation

STORING = "storing"


def signal_at(stage, number):
    from asthma_portal.jobs import heartbeat
    from asthma_portal.jobs.running import Run

    # Frozen in the middle of a heartbeat, it would hold SQLite's one write lock.
    beating, keep_beating = threading.Lock(), heartbeat._keep_beating
    between_beats = beating if number == signal.SIGSTOP else nullcontext()
    progress, finishing, pending = Run.progress, Run.finishing, [stage]

    def reach(reached):
        if reached in pending:
            pending.clear()
            with between_beats:
                os.kill(os.getpid(), number)

    def guarded(beat):
        with beating:
            beat()

    def faulty_progress(run, reached, done):
        progress(run, reached, done)
        reach(reached)

    @contextmanager
    def faulty_finishing(run):
        with finishing(run):
            yield
            reach(STORING)

    Run.progress, Run.finishing = faulty_progress, faulty_finishing
    heartbeat._keep_beating = lambda beat, stop: keep_beating(partial(guarded, beat), stop)


def fill_the_disk():
    from django.conf import settings

    real_open = os.open

    def faulty_open(path, flags, *others, **options):
        opened = real_open(path, flags, *others, **options)
        if flags & os.O_CREAT and str(path).startswith(settings.MEDIA_ROOT):
            os.dup2(real_open("/dev/full", os.O_WRONLY), opened)
        return opened

    os.open = faulty_open


if __name__ == "__main__":
    installation.set_up()
    from asthma_portal.jobs.worker import work

    queue, fault, *stage = sys.argv[1:]
    if fault == "FULL":
        fill_the_disk()
    else:
        signal_at(*stage, signal.Signals[f"SIG{fault}"])
    work(queue, supervised=False)
