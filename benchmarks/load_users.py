"""The people of the load benchmark. Each pauses for 2 to 8 seconds between requests."""

import random
import re
import threading
import time
from collections import Counter
from collections.abc import Iterator
from itertools import count

import requests
from django.test import Client

from asthma_portal.programs.models import Role, User
from benchmarks.worklist_program import BusyProgram
from care.models import Activity
from curation.models import Draft

STAFF = {Role.CARE_MANAGER: 43, Role.CLINICIAN: 5, Role.ADMIN: 2}
PAUSE_SECONDS = (2, 8)
HIDDEN_FIELD = re.compile(r'<input type="hidden" name="(version|analysis)" value="([^"]*)"')
ENTRY = re.compile(r'{"(entry)": (\d+)}')

# A path, and the form to post to it if there is one.
Step = tuple[str, dict[str, object] | None]


class Visitor:
    """`written` has the text of each write that the portal said it had stored."""

    def __init__(self, user: User, address: str) -> None:
        client = Client()
        client.force_login(user)
        self.name, self.address = user.username, f"{address}/benchmark/"
        self.browser = requests.Session()
        self.browser.trust_env = False
        self.browser.cookies["sessionid"] = client.cookies["sessionid"].value
        self.rng = random.Random(self.name)
        self.steps: Iterator[Step] = iter(())
        self.hidden: dict[str, str] = {}
        self.timings: list[float] = []
        self.written: list[str] = []

    def warm_up(self) -> None:
        self._send(*next(self.steps))

    def work(self, stop: threading.Event) -> int:
        """Returns how many requests failed."""
        errors = 0
        while not stop.wait(self.rng.uniform(*PAUSE_SECONDS)):
            start = time.perf_counter()
            errors += not self._send(*next(self.steps))
            self.timings.append(time.perf_counter() - start)
        return errors

    def _send(self, path: str, form: dict[str, object] | None) -> bool:
        """A form says which entry or draft the page before it showed, as in a browser."""
        if form is None:
            response = self.browser.get(self.address + path, allow_redirects=False)
            self.hidden = dict(HIDDEN_FIELD.findall(response.text) + ENTRY.findall(response.text))
            return response.status_code == 200
        headers = {"HX-Request": "true", "X-CSRFToken": self.browser.cookies["csrftoken"]}
        response = self.browser.post(self.address + path, self.hidden | form, headers=headers)
        refused = "HX-Retarget" in response.headers or "data-refused" in response.text
        if (accepted := response.ok and not refused) and (
            text := form.get("note") or form.get("name")
        ):
            self.written.append(str(text))
        return accepted


def staff_of(program: BusyProgram, address: str) -> list[Visitor]:
    flagged = program.worklist.entries.filter(rank__lte=program.worklist.flagged)
    patients = [str(key) for key in flagged.values_list("patient__key", flat=True)]
    visitors = []
    for role, many in STAFF.items():
        for number in range(many):
            visitor = Visitor(program.member(f"{role}-{number}", role), address)
            visitor.steps = {
                Role.CARE_MANAGER: _managing(visitor, patients),
                Role.CLINICIAN: _curating(visitor, range(number, 40, many)),
                Role.ADMIN: _watching(program),
            }[role]
            visitors.append(visitor)
    return visitors


def lost_writes(visitors: list[Visitor]) -> int:
    """Each accepted write must be stored, and only once."""
    stored = Counter(Activity.objects.values_list("note", flat=True))
    stored.update(each.name for each in Draft.objects.get().knowledge.interventions)
    return sum(stored[text] != 1 for visitor in visitors for text in visitor.written)


def _managing(visitor: Visitor, patients: list[str]) -> Iterator[Step]:
    for turn in count():
        patient = f"worklist/{visitor.rng.choice(patients)}/"
        yield patient, None
        yield f"{patient}act/", {"verb": "note", "note": f"Note {turn} by {visitor.name}"}
        yield "worklist/", None
        yield "worklist/", {"search": f"patient {visitor.rng.randrange(1_000)}"}


def _curating(visitor: Visitor, features: range) -> Iterator[Step]:
    for turn in count():
        feature = f"workbench/features/{visitor.rng.choice(features)}/"
        yield feature, None
        yield feature, {"do": "attach", "name": f"Intervention {turn} by {visitor.name}"}
        yield "workbench/rules/", None


def _watching(program: BusyProgram) -> Iterator[Step]:
    report = f"analyses/{program.release.analysis_id}/"
    while True:
        yield from ((path, None) for path in ("analyses/", "jobs/", report, "audit/"))
