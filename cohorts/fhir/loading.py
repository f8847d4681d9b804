"""Streaming an export's files into rows, one resource at a time."""

import re
from collections import defaultdict
from itertools import count

import msgspec

from asthma_portal.progress import Progress
from cohorts.extracts.members import unpacked_limit
from cohorts.fhir.exports import DELETIONS, ERRORS, Inventory, PartialExport, ResourceFile
from cohorts.fhir.files import Malformed, documents, is_document, refusal
from cohorts.fhir.flattening import Flattener
from cohorts.fhir.references import key_in
from cohorts.fhir.resources import TYPE_NAMES, FhirBundle, OperationOutcome, Resource, Unread, parse
from cohorts.fhir.rows import FlatRow, RowFiles
from cohorts.tables.cells.limits import MB

DEEPEST = 3
BATCH_BYTES = 32 * MB
GZIP_RATIO = 10  # About; it serves only to show progress.
TYPE_NAME = re.compile("[A-Z][A-Za-z]{1,40}")
NO_TYPE = "this is not a FHIR resource: it has no valid resourceType."


class Loader:
    """Afterward `unread` has the other types of resource, and `ignored` JSON that is not FHIR."""

    def __init__(self, flattener: Flattener, rows: RowFiles, progress: Progress) -> None:
        self.unread: set[str] = set()
        self.ignored: set[str] = set()
        self._flattener, self._rows, self._progress = flattener, rows, progress
        self._inventory, self._serials = Inventory(), count(1)
        self._searches: dict[str, bool] = {}  # By type, whether a last page was seen.
        self._entries: list[int] = []  # The place within a Bundle, and within each one inside it.

    def load(self, files: list[ResourceFile]) -> None:
        sizes = [each.member.size * (GZIP_RATIO if each.member.gzipped else 1) for each in files]
        limit, whole = unpacked_limit("fhir_cohort"), sum(sizes)
        limit.check(sum(each.member.size for each in files if not each.member.path) / MB)
        done = unpacked = batch = 0
        for number, (file, size) in enumerate(zip(files, sizes, strict=True)):
            self._file, self._number, self._types, read = (
                file,
                number,
                defaultdict[str, int](int),
                0,
            )
            for line, text in documents(file.member):
                self._document(line, text)
                read, batch = read + len(text), batch + len(text)
                if batch > BATCH_BYTES:
                    unpacked, batch = unpacked + (0 if file.member.path else batch), 0
                    limit.check(unpacked / MB)
                    self._rows.send()
                    self._progress("Reading the export", (done + min(read, size)) / whole)
            done += size
            self._inventory.add_file(file.member.name, self._types)
        self._inventory.check()
        if unfinished := [kind for kind, has_last in self._searches.items() if not has_last]:
            raise PartialExport(f"Every Bundle of the search for {unfinished[0]} has a next page.")
        self._rows.finish()

    def _document(self, line: int, text: bytes) -> None:
        member, self._line = self._file.member, line
        try:
            found = parse(text)
            if not isinstance(found, Unread) or found.resource_type:
                self._resource(found)
            elif not self._inventory.add_sidecar(member.name, text):
                if self._types or not (is_document(member) or member.name.stem == "log"):
                    raise Malformed(NO_TYPE)
                self.ignored.add(str(member.name))
        except (Malformed, msgspec.DecodeError, UnicodeError, RecursionError) as error:
            entry = "".join(f", entry {each:,}" for each in self._entries)
            raise refusal(member, line, text, error, entry) from None

    def _resource(self, found: Resource | Unread, url: str = "") -> str:
        """Takes in a resource, and gives its type. `url` is its `fullUrl` in a Bundle."""
        if isinstance(found, Unread) or not (kind := TYPE_NAMES.get(type(found))):
            kind = self._other(found)
            self._types[kind] += 1
            return kind
        self._types[kind] += 1
        if kind in self._file.replaced:
            return kind
        row = self._flattener.row(found)
        row.kind, row.updated = row.kind or kind, found.meta.last_updated
        key = f"{kind}/{found.id}" if found.id else None
        if url and (alias := key_in(url, kind)) and alias != key:
            key, row.aliases = key or alias, (*row.aliases, alias)
        if kind == "Patient" and row.texts is not None:
            if not (key or "mrn" in row.texts):
                raise Malformed("this Patient has neither an id nor a record number.")
            row.texts["id"] = row.texts.get("mrn") or str(key).partition("/")[2]
        self._add(row, key)
        return kind

    def _other(self, found: Resource | Unread) -> str:
        if isinstance(found, FhirBundle):
            self._bundle(found)
            return DELETIONS
        if isinstance(found, OperationOutcome):
            if any(each.severity in ("error", "fatal") for each in found.issue):
                place = f"{self._file.member.name}, line {self._line:,}"
                raise PartialExport(f"The server reported an error in {place}.")
            return ERRORS
        if not (isinstance(found, Unread) and TYPE_NAME.fullmatch(found.resource_type)):
            raise Malformed(NO_TYPE)
        self.unread.add(found.resource_type)
        return found.resource_type

    def _bundle(self, bundle: FhirBundle) -> None:
        if len(self._entries) == DEEPEST:
            raise Malformed(f"Bundles are nested more than {DEEPEST} deep.")
        kinds = []
        for at, entry in enumerate(bundle.entry, start=1):
            self._entries.append(at)
            if entry.request.method == "DELETE":
                self._add(FlatRow("deleted"), key_in(entry.request.url, ""))
            elif entry.resource:
                kinds.append(self._resource(parse(entry.resource), entry.full_url))
            self._entries.pop()
        if bundle.type == "searchset" and kinds:
            is_last = all(each.relation != "next" for each in bundle.link)
            if is_last:
                self._searches |= dict.fromkeys(["resources", *kinds], True)
            else:
                self._searches.setdefault(kinds[0] if len(set(kinds)) == 1 else "resources", False)

    def _add(self, row: FlatRow, key: str | None) -> None:
        row.serial = next(self._serials)
        row.key = key or str(row.serial)
        row.export, row.file, row.line = self._file.export, self._number, self._line
        self._rows.waiting.append(row)
