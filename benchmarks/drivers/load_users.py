"""The people of the load benchmark. Each pauses for 1 to 5 seconds between requests."""

import html
import random
import re
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import count, islice, product

import requests
from django.test import Client

from asthma_portal.programs.models import Role, User
from benchmarks.drivers.worklist_program import BusyProgram
from care.models import Activity
from curation.models import Draft

STAFF = {Role.CARE_MANAGER: 43, Role.CLINICIAN: 5, Role.ADMIN: 2}
PAUSE_SECONDS = (1, 5)
SECONDS_BETWEEN_CHECKS = 5
HIDDEN_FIELD = re.compile(r'<input type="hidden" name="(version|analysis)" value="([^"]*)"')
ENTRY = re.compile(r'{"(entry)": (\d+)}')
SESSION_CHECK = re.compile(r'data-check="([^"]+)"')
JOB_POLL = re.compile(r'hx-get="([^"]+)" hx-trigger="every (\d)s"')

# A path, and the form to post to it if there is one.
Step = tuple[str, dict[str, object] | None]
Answer = tuple[float, bool]  # Its milliseconds, and whether it was good.


class Visitor:
    """A user with one open tab. `written` has the text of each write that the portal accepted."""

    def __init__(self, user: User, program: BusyProgram, address: str) -> None:
        client = Client()
        client.force_login(user)
        self.name, self.root, self.address = user.username, address, f"{address}/benchmark/"
        self.browser, self.script = requests.Session(), requests.Session()
        for each in (self.browser, self.script):
            each.trust_env = False
            each.cookies["sessionid"] = client.cookies["sessionid"].value
        self.script.headers.update({"X-Polling": "true", "X-Shown-To": str(user.pk)})
        flagged = program.worklist.entries.filter(rank__lte=program.worklist.flagged)
        self.patients = list(flagged.values_list("patient__key", flat=True))
        self.rng = random.Random(self.name)
        self.steps: Iterator[Step] = iter(())
        self.page = ""
        self.written: list[str] = []

    @property
    def csrf(self) -> dict[str, str]:
        return {"X-CSRFToken": self.browser.cookies["csrftoken"]}

    def any_patient(self) -> str:
        return f"worklist/{self.rng.choice(self.patients)}/"

    def open(self, path: str) -> None:
        assert self._send(path, None)

    def warm_up(self) -> None:
        """Take up to four steps, so that the users are not all at the same one."""
        for step in islice(self.steps, self.rng.randint(1, 4)):
            assert self._send(*step)

    def work(self, stop: threading.Event) -> list[Answer]:
        answers = []
        while not stop.wait(self.rng.uniform(*PAUSE_SECONDS)):
            answers.append(_timed(self._send, *next(self.steps)))
        return answers

    def poll(self, stop: threading.Event) -> list[Answer]:
        """Check the session as static/session.js does, and follow any job that the page shows."""
        answers, second = [], random.Random(self.name).randrange(SECONDS_BETWEEN_CHECKS)
        stop.wait(self.rng.random())
        while not stop.wait(1):
            second += 1
            if second % SECONDS_BETWEEN_CHECKS == 0:
                answers.append(
                    _timed(self._fetch, f"{SESSION_CHECK.findall(self.page)[0]}&quiet=1")
                )
            for path, every in JOB_POLL.findall(self.page):
                if second % int(every) == 0:
                    answers.append(_timed(self._fetch, path, {"HX-Request": "true"}))
        return answers

    def _fetch(self, path: str, headers: dict[str, str] | None = None) -> bool:
        address = self.root + html.unescape(path)
        return self.script.get(address, headers=headers, allow_redirects=False).status_code == 200

    def _send(self, path: str, form: dict[str, object] | None) -> bool:
        """A form says which entry or draft the page before it showed, as in a browser."""
        if form is None:
            response = self.browser.get(self.address + path, allow_redirects=False)
            self.page = response.text if response.status_code == 200 else self.page
            return response.status_code == 200
        hidden = dict(HIDDEN_FIELD.findall(self.page) + ENTRY.findall(self.page))
        headers = self.csrf | {"HX-Request": "true"}
        response = self.browser.post(self.address + path, hidden | form, headers=headers)
        refused = "HX-Retarget" in response.headers or "data-refused" in response.text
        if (accepted := response.ok and not refused) and (
            text := form.get("note") or form.get("name")
        ):
            self.written.append(str(text))
        return accepted


def _timed(send: Callable[..., bool], *arguments: object) -> Answer:
    start = time.perf_counter()
    try:
        is_good = send(*arguments)
    except requests.RequestException:
        is_good = False
    return 1000 * (time.perf_counter() - start), is_good


def staff_of(program: BusyProgram, address: str, times: int) -> list[Visitor]:
    """So many times STAFF, one whole staff after another."""
    visitors = []
    for team, (role, many) in product(range(times), STAFF.items()):
        for number in range(team * many, (team + 1) * many):
            visitor = Visitor(program.member(f"{role}-{number}", role), program, address)
            visitor.steps = {
                Role.CARE_MANAGER: _managing(visitor),
                Role.CLINICIAN: _curating(visitor, range(number, 40, times * many)),
                Role.ADMIN: _watching(program),
            }[role]
            visitors.append(visitor)
    return visitors


def lost_writes(visitors: list[Visitor]) -> int:
    """Each accepted write must be stored, and only once."""
    stored = Counter(Activity.objects.values_list("note", flat=True))
    stored.update(each.name for each in Draft.objects.get().knowledge.interventions)
    return sum(stored[text] != 1 for visitor in visitors for text in visitor.written)


def _managing(visitor: Visitor) -> Iterator[Step]:
    for turn in count():
        patient = visitor.any_patient()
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
