"""A care program in plain lists and sets: the slow, obvious twin of the care app.

It imports nothing from the portal. A patient's state is never stored, but read back from their
history, so a new kind of line needs one method that writes it and a word in what reads it.
"""

from collections import Counter
from dataclasses import dataclass, field
from datetime import date, timedelta

CLOSED = {"declined", "unreached", "not_suitable", "discharged", "died"}
OWNED = {"contacting", "enrolled", "deferred"}
# From which statuses, to which, and the step that follows with the days until it is due.
MOVES = {
    "claim": ({"to_review", "deferred"}, "contacting", "Call the patient", 0),
    "enroll": ({"contacting"}, "enrolled", "Check in", 14),
    "discharge": ({"enrolled"}, "discharged", "", 0),
    "decline": ({"contacting"}, "declined", "", 0),
    "defer": ({"to_review", "contacting"}, "deferred", "Review again", 30),
    "rule_out": ({"to_review", "contacting", "deferred"}, "not_suitable", "", 0),
    "hand_back": ({"contacting", "deferred"}, "to_review", "", 0),
    "unreached": ({"contacting"}, "unreached", "", 0),
    "reopen": (CLOSED - {"died"}, "to_review", "", 0),
}
CALLS_TO_MAKE = {"Call the patient", "Call again"}
REVIEW, REVIEW_VISIT = "Review the referral", "Review the hospital visit"
AFTER_HOSPITAL, OWN_TASK = "Call after the hospital visit", "Mail the plan"


class NotAllowed(Exception):
    """The portal must refuse this too."""


def require(condition):
    if not condition:
        raise NotAllowed


@dataclass(eq=False)
class Line:
    kind: str
    by: str | None
    status: str = ""
    owner: str | None = None
    reason: str = ""
    step: tuple[date, str] | None = None
    task_owner: str | None = None
    about: "Line | None" = None
    corrected: bool = False

    def ends(self, task, today):
        """Whether this line ends an earlier task."""
        if self.status:
            is_kept = task.name == OWN_TASK or (not self.by and task.name in (REVIEW, REVIEW_VISIT))
            return self.status in CLOSED or not is_kept
        if self.kind == "call":
            is_a_call = task.name in CALLS_TO_MAKE or (
                task.name == "Check in" and task.due <= today
            )
            if self.reason == "Reached":
                return is_a_call or task.name == AFTER_HOSPITAL
            return is_a_call and bool(self.step)
        if self.kind == "referral":
            return task.name == REVIEW
        return self.kind == "task_done" and self.about is task.line


@dataclass
class ToDo:
    line: Line
    due: date
    name: str
    owner: str | None


@dataclass
class Planned:
    came_with: Line | None
    done: bool = False


@dataclass
class Chart:
    """One patient's history, oldest first, and their care plan by intervention."""

    today: date
    history: list[Line] = field(default_factory=list)
    plan: dict[str, Planned] = field(default_factory=dict)

    @property
    def standing(self):
        amending = ("plan", "correction")
        return [line for line in self.history if not line.corrected and line.kind not in amending]

    def latest(self, test):
        return next(filter(test, reversed(self.standing)), Line("", "", status="to_review"))

    @property
    def started(self):
        return bool(self.standing or self.plan)

    @property
    def worked_on(self):
        """A death alone is not work."""
        kinds = {line.kind for line in self.history if not line.corrected}
        return self.started and bool(kinds - {"death", "correction"})

    @property
    def status(self):
        return self.latest(lambda line: line.status).status

    @property
    def owner(self):
        return self.latest(
            lambda line: (line.status and line.kind != "death") or line.kind == "assignment"
        ).owner

    @property
    def referred(self):
        """By a clinician, or by a hospital visit."""
        kinds = ("referral", "brought_back")
        return self.latest(lambda line: line.kind in kinds or line.status in CLOSED).kind in kinds

    @property
    def tasks(self):
        """Those of the history without its last line, as that line leaves them."""
        if not self.standing or self.status == "died":
            return []
        *earlier, last = self.standing
        before = Chart(self.today, earlier)
        had = before.tasks
        kept = [task for task in had if not last.ends(task, self.today)]
        for task in kept:
            if task.owner in (None, before.owner):
                task.owner = self.owner
        names, step = {task.name for task in kept}, last.step
        if self.status == "enrolled" and kept != had and not names & {"Check in", "Call again"}:
            step = step or (self.today + timedelta(30), "Check in")
        if step and (last.by or step[1] not in names):
            kept.append(ToDo(last, *step, last.task_owner or self.owner))
        return sorted(kept, key=lambda task: task.due)

    def add(self, *words, **fields):
        self.history.append(Line(*words, **fields))
        return self.history[-1]


@dataclass(frozen=True)
class Extract:
    """Who is in one delivery of data, in the risk model's order."""

    patients: frozenset[str]
    ranked: tuple[str, ...]
    broken: bool


class PlainProgram:
    """A method that writes either raises NotAllowed and changes nothing, or does it all."""

    def __init__(self, patients, extract, capacity, today):
        self.charts = {patient: Chart(today) for patient in patients}
        self.extracts, self.held = [extract], None
        self._flag()
        self.capacity, self.places, self.today = capacity, {}, today

    def decide(self, patient, by, move, reason, interventions):
        chart, (sources, target, step, days) = self.charts[patient], MOVES[move]
        require(chart.status in sources)
        require(chart.status in CLOSED or chart.owner in (None, by))
        self._seat(patient, target)
        owner = None if target == "to_review" else by
        line = chart.add("decision", by, target, owner, reason, self._step(step, days))
        self.plan(patient, by, interventions, came_with=line)

    def refer(self, patient, by):
        chart = self.charts[patient]
        require(chart.status not in ("enrolled", "died"))
        reopened = "to_review" if chart.status in CLOSED else ""
        chart.add("referral", by, reopened, step=self._step(REVIEW, 0))

    def assign(self, patient, by, owner):
        chart = self.charts[patient]
        require(chart.status not in CLOSED and chart.owner != owner)
        chart.add("assignment", by, owner=owner)

    def call(self, patient, by, result, days):
        chart = self.charts[patient]
        require(chart.status in OWNED)
        chart.add("call", by, reason=result, step=self._step("Call again", days))

    def note(self, patient, by):
        self.charts[patient].add("note", by)

    def task(self, patient, by, days, owner):
        chart = self.charts[patient]
        require(chart.status != "died")
        chart.add("task", by, step=self._step(OWN_TASK, days), task_owner=owner)

    def complete(self, patient, by, at):
        chart = self.charts[patient]
        names = [task.name for task in chart.tasks if chart.history.index(task.line) == at]
        require(names)
        chart.add("task_done", by, reason=names[0], about=chart.history[at])

    def death(self, patient, by):
        chart = self.charts[patient]
        require(chart.status != "died")
        self._seat(patient, "died")
        chart.add("death", by, "died")

    def hospital_visit(self, patient):
        chart = self.charts[patient]
        if chart.status == "enrolled":
            chart.add("task", None, step=self._step(AFTER_HOSPITAL, 2))
        elif chart.status in ("to_review", "deferred", "declined", "unreached"):
            status = "" if chart.status == "to_review" else "to_review"
            owner = chart.owner if chart.status == "deferred" else None
            chart.add("brought_back", None, status, owner, step=self._step(REVIEW_VISIT, 0))

    def plan(self, patient, by, interventions, came_with=None):
        chart = self.charts[patient]
        require(chart.status != "died")
        if new := [name for name in interventions if name not in chart.plan]:
            chart.plan |= {name: Planned(came_with) for name in new}
            chart.add("plan", by, reason="Added")

    def tick(self, patient, by, intervention, done):
        chart = self.charts[patient]
        require(intervention in chart.plan)
        if chart.plan[intervention].done != done:
            chart.plan[intervention].done = done
            chart.add("plan", by, reason="Done" if done else "Not done")

    def unplan(self, patient, by, intervention):
        chart = self.charts[patient]
        require(chart.plan.pop(intervention, None))
        chart.add("plan", by, reason="Removed")

    def correct(self, patient, by, at):
        chart = self.charts[patient]
        line = chart.history[at]
        require(line in chart.standing)
        require(by in (line.by, chart.owner, None) or line.status == "died")
        require(not line.status or line is chart.latest(lambda other: other.status))
        self._seat(
            patient,
            Chart(self.today, [other for other in chart.history if other is not line]).status,
            must=line.status == "died",
        )
        line.corrected = True
        chart.add("correction", by)
        for name in [name for name, item in chart.plan.items() if item.came_with is line]:
            self.unplan(patient, by, name)

    def _step(self, name, days):
        return (self.today + timedelta(days), name) if name and days is not None else None

    def _seat(self, patient, status, must=False):
        """The enrolled take the lowest free place, and keep it until they leave."""
        if status != "enrolled":
            self.places.pop(patient, None)
        elif patient not in self.places:
            require(must or len(self.places) < self.capacity)
            numbers = set(range(1, len(self.places) + 2))
            self.places[patient] = min(numbers - set(self.places.values()))

    @property
    def live(self):
        return self.extracts[-1]

    def refresh(self, extract, accepted=frozenset()):
        """Data that is broken, or lacks a fifth of the patients, waits to be accepted."""
        gone = len(self.live.patients - extract.patients)
        signs = {"broken": extract.broken, f"lacks {gone}": 5 * gone >= len(self.live.patients)}
        faults = {fault for fault, found in signs.items() if found}
        self.held = None if faults <= accepted else (extract, faults)
        if not self.held:
            self.extracts.append(extract)
            self._flag()

    def accept(self):
        require(self.held)
        self.refresh(*self.held)

    def undo(self):
        self.extracts.pop()
        self._flag()

    def _flag(self):
        """The top tenth of those who are alive when the list is built."""
        dead = self.those(lambda chart: chart.status == "died")
        living = [patient for patient in self.live.ranked if patient not in dead]
        self.flagged = set(living[: len(living) // 10])

    def those(self, test):
        return {patient for patient, chart in self.charts.items() if test(chart)}

    def _is_due(self, chart, days=0, user=None):
        tasks = [task for task in chart.tasks if not user or task.owner in (user, None)]
        return any(task.due <= self.today + timedelta(days) for task in tasks)

    def views(self, user):
        in_play = self.flagged | self.those(lambda chart: chart.started)
        offered = self.flagged | self.those(lambda chart: chart.referred)
        has_tasks = self.those(lambda chart: user in [task.owner for task in chart.tasks])
        return {
            "attention": set(),
            "flagged": offered - self.those(lambda chart: chart.status == "died"),
            "new": in_play - self.those(lambda chart: chart.status != "to_review"),
            "mine": has_tasks
            | self.those(lambda chart: chart.owner == user and chart.status not in CLOSED),
            "due": self.those(lambda chart: self._is_due(chart, user=user)),
            "enrolled": self.those(lambda chart: chart.status == "enrolled"),
            "waiting": set(),
            "everyone": self.live.patients | self.those(lambda chart: chart.history),
        }

    def funnel(self):
        stages = (
            lambda line: line.kind == "decision",
            lambda line: line.kind == "call" or line.status == "contacting",
            lambda line: line.reason == "Reached" or line.status == "enrolled",
            lambda line: line.status == "enrolled",
        )
        charts = self.charts.values()
        in_play = self.flagged | self.those(lambda chart: chart.worked_on)
        return [len(in_play), *(sum(any(map(s, c.standing)) for c in charts) for s in stages)]

    def caseloads(self):
        owned = [c for c in self.charts.values() if c.owner and c.status not in CLOSED]
        overdue = Counter((chart.owner, "overdue") for chart in owned if self._is_due(chart, -1))
        return Counter((chart.owner, chart.status) for chart in owned) + overdue

    def closures(self):
        lines = (
            line for chart in self.charts.values() if chart.worked_on for line in chart.standing
        )
        return Counter((line.status, line.reason) for line in lines if line.status in CLOSED)

    def interventions(self):
        items = [pair for chart in self.charts.values() for pair in chart.plan.items()]
        done = Counter(name for name, item in items if item.done)
        return {name: (n, done[name]) for name, n in Counter(name for name, _ in items).items()}
