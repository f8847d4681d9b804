"""What manifests, logs and smart-fetch's notes say of an export: is it current, and is it whole?"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import PurePosixPath

import msgspec

from asthma_portal.errors import InputError
from asthma_portal.plurals import count_of
from cohorts.extracts.members import Member
from cohorts.fhir.files import documents, may_be_fhir
from cohorts.fhir.resources import TYPE_NAMES, Element

NUMBERED = re.compile(r"(\d{1,9})\..*")
UNOPENED = re.compile(r"\.(nd)?json(\.gz)?\.(tmp|part|partial|crdownload|zip|bz2|zst|xz)$")
PART = re.compile(r"([A-Za-z]+)\.(\d{3})\.ndjson(\.gz)?")  # As SMART's tools number them.
SINCE = re.compile(r"[?&]_since=")
ERRORS, DELETIONS = "OperationOutcome", "Bundle"


class PartialExport(InputError):
    def __init__(self, cause: str, advice: str = "Fetch it again.") -> None:
        super().__init__(f"The export is not whole. {cause} {advice}")


class FetchNotes(Element, frozen=True):
    """smart-fetch's `.metadata`. `filters` has each type that was asked for."""

    kind: str = ""
    complete: bool = False
    filters: dict[str, frozenset[str]] = {}
    since_resources: frozenset[str] = frozenset()

    def replaces(self, earlier: "FetchNotes", name: str) -> bool:
        if name not in self.filters or name in self.since_resources:
            return False
        asked, before = self.filters[name], earlier.filters[name]
        return not asked or (bool(before) and before <= asked)


class ListedFile(Element, frozen=True):
    type: str = ""
    count: int | None = None


class LogDetail(Element, frozen=True):
    export_url: str | None = None
    file_url: str | None = None
    resource_type: str | None = None
    resource_count: int | None = None
    total_output_file_count: int | None = None
    total_error_file_count: int | None = None
    error_file_count: int | None = None


class Sidecar(Element, frozen=True):
    """A Bulk Data manifest, or a line of the log that Bulk Data clients keep."""

    request: str = ""
    output: tuple[ListedFile, ...] | None = None
    deleted: tuple[ListedFile, ...] = ()
    error: tuple[ListedFile, ...] = ()
    outcome: tuple[ListedFile, ...] = ()
    event_id: str = ""
    event_detail: LogDetail | None = None


@dataclass(frozen=True)
class ResourceFile:
    """`export` orders the exports in one folder. A later one has `replaced` these types here."""

    member: Member
    export: int
    replaced: frozenset[str]


def current_files(members: list[Member]) -> list[ResourceFile]:
    """The files that no later export replaces. A file that has links to it is listed once."""
    _check_names(members)
    notes = {each.name.parent: _notes(each) for each in members if each.name.name == ".metadata"}
    replaced = {folder: _replaced(folder, notes) for folder in notes}
    obsolete = {at for at, kinds in replaced.items() if kinds and kinds == set(notes[at].filters)}
    for folder, own in notes.items():
        if own.kind == "output" and not own.complete and folder not in obsolete:
            raise PartialExport(f"smart-fetch did not finish {_named(folder)}.", "Run it again.")
    by_age = sorted(filter(may_be_fhir, members), key=lambda each: _age(each.name))
    return [
        ResourceFile(each, _export_of(each.name), replaced.get(each.name.parent, frozenset()))
        for each in {each.path or each.name: each for each in by_age}.values()
        if obsolete.isdisjoint(each.name.parents)
    ]


def _check_names(members: list[Member]) -> None:
    parts = defaultdict(set)
    for member in members:
        if UNOPENED.search(member.name.name.lower()):
            raise PartialExport(
                f"{member.name} is unfinished, or packed in a way that is not read.",
                "Finish, unpack or remove it.",
            )
        if (part := PART.fullmatch(member.name.name)) and part[1] in TYPE_NAMES.values():
            parts[member.name.parent / part[1]].add(int(part[2]))
    for stem, numbers in parts.items():
        if lost := set(range(1, max(numbers))) - numbers:
            raise PartialExport(f"There is {stem}.{max(numbers):03}, but no {stem}.{min(lost):03}.")


def _notes(member: Member) -> FetchNotes:
    try:
        return msgspec.json.decode(b"".join(text for _, text in documents(member)), type=FetchNotes)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{member.name} is not as smart-fetch writes it.") from error


def _replaced(folder: PurePosixPath, notes: dict[PurePosixPath, FetchNotes]) -> frozenset[str]:
    own = notes[folder]
    for name in own.since_resources.intersection(TYPE_NAMES.values()):
        if all(name not in each.filters or name in each.since_resources for each in notes.values()):
            raise _only_changes(f"The {name} export in {_named(folder)}")
    later = [each for at, each in notes.items() if _export_of(at / "_") > _export_of(folder / "_")]
    return frozenset(
        name for name in own.filters if any(each.replaces(own, name) for each in later)
    )


def _export_of(name: PurePosixPath) -> int:
    """smart-fetch numbers its folders, as in `002.2025-06-01`."""
    numbers = (NUMBERED.fullmatch(folder.name) for folder in name.parents)
    return next((int(each[1]) for each in numbers if each), 0)


def _age(name: PurePosixPath) -> tuple[int, int]:
    """Of a file's several names, the one within its export comes last."""
    return _export_of(name), len(name.parts)


def _named(folder: PurePosixPath) -> str:
    return str(folder) if folder.name else "this folder"


def _only_changes(what: str) -> PartialExport:
    return PartialExport(
        f"{what} holds only what changed since a date.", "Add the full export that it follows."
    )


@dataclass
class Inventory:
    """What was found in each folder, to hold against what its manifest or log promises."""

    _sidecars: dict[PurePosixPath, list[Sidecar]] = field(default_factory=lambda: defaultdict(list))
    _resources: Counter[tuple[PurePosixPath, str]] = field(default_factory=Counter)
    _files: Counter[tuple[PurePosixPath, str]] = field(default_factory=Counter)

    def add_sidecar(self, name: PurePosixPath, text: bytes) -> bool:
        """Whether this JSON, which is no resource, is from a manifest or a log."""
        found = msgspec.json.decode(text, type=Sidecar)
        if known := bool(found.event_id or found.output is not None):
            self._sidecars[name].append(found)
        return known

    def add_file(self, name: PurePosixPath, types: dict[str, int]) -> None:
        for folder in name.parents:
            self._files[folder, ""] += name not in self._sidecars
            for each, resources in types.items():
                self._files[folder, each] += 1
                self._resources[folder, each] += resources

    def check(self) -> None:
        increments = []
        for name, said in self._sidecars.items():
            is_log = bool(said[0].event_id)
            request, listed = self._logged(name, said) if is_log else _manifest(said)
            self._check_listed(name, listed)
            if SINCE.search(request):
                increments.append(name)
        folders = {name.parent for name in increments}
        changed = sum(self._resources[folder, "Encounter"] for folder in folders)
        is_all = changed >= self._resources[PurePosixPath(), "Encounter"]
        if increments and is_all and len(increments) == len(self._sidecars):
            raise _only_changes(f"By {increments[0]}, it")

    def _logged(self, name: PurePosixPath, log: list[Sidecar]) -> tuple[str, list[ListedFile]]:
        """The request and the files of a log's last export. A download may fail and be retried."""
        start = max((at for at, each in enumerate(log) if each.event_id == "kickoff"), default=0)
        events = defaultdict(list)
        for line in log[start:]:
            events[line.event_id].append(line.event_detail or LogDetail())
        counts = {each.file_url: each.resource_count for each in events["download_complete"]}
        types = {each.file_url: each.resource_type or "" for each in events["download_request"]}
        if failed := {*types, *(each.file_url for each in events["download_error"])} - set(counts):
            raise PartialExport(f"By {name}, {count_of(len(failed), 'download')} failed.")
        if not events["export_complete"]:
            raise PartialExport(f"By {name}, it failed or did not finish.")
        listed = [ListedFile(types[url], counts[url]) for url in types]
        if not listed:
            for each in events["manifest_complete"][-1:]:
                self._check_files(name, "", each.total_output_file_count or 0)
                self._check_files(name, ERRORS, each.total_error_file_count or 0)
            for each in events["status_complete"][-1:]:  # Where older clients log them.
                self._check_files(name, ERRORS, each.error_file_count or 0)
        return "".join(each.export_url or "" for each in events["kickoff"]), listed

    def _check_listed(self, name: PurePosixPath, listed: list[ListedFile]) -> None:
        """By content, as files are renamed and joined. Types that are not read may be left out."""
        for kind in (*TYPE_NAMES.values(), ERRORS, DELETIONS):
            counts = [each.count for each in listed if each.type == kind and each.count != 0]
            promised, found = sum(filter(None, counts)), self._resources[name.parent, kind]
            if None in counts or (counts and not found):
                self._check_files(name, kind, len(counts))
            if found < promised:
                raise PartialExport(
                    f"{name} lists {count_of(promised, f'{kind} resource')}, and its folder has "
                    f"{found:,}."
                )

    def _check_files(self, name: PurePosixPath, kind: str, promised: int) -> None:
        if (found := self._files[name.parent, kind]) < promised:
            of = {"": "", ERRORS: " of errors", DELETIONS: " of deletions"}.get(kind, f" of {kind}")
            raise PartialExport(
                f"{name} lists {count_of(promised, 'file')}{of}, and its folder has {found:,}."
            )


def _manifest(pages: Iterable[Sidecar]) -> tuple[str, list[ListedFile]]:
    request, listed = "", list[ListedFile]()
    for page in pages:
        request += page.request
        listed += page.output or ()
        listed += [ListedFile(DELETIONS, each.count) for each in page.deleted]
        listed += [ListedFile(ERRORS, each.count) for each in (*page.error, *page.outcome)]
    return request, listed
