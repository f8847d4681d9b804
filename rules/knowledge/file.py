"""Knowledge as one TOML file that people can read and edit. docs/clinician.md shows the form."""

import re
import tomllib
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import asdict
from typing import Any, TypeVar

import msgspec
import tomli_w

from asthma_portal.errors import InputError
from cohorts.features import Wording, category_key
from rules.items import Item
from rules.knowledge import file_tables
from rules.knowledge.knowledge import Block, Check, Intervention, Knowledge, Mark
from rules.knowledge.library import with_library
from rules.knowledge.limits import MAX_FILE_BYTES
from rules.knowledge.spans import identity

FORMAT, VERSION = "asthma-portal knowledge", 1
PREFACE = """\
# Marks, interventions, wording, cut points, blocked rules and checks of a care-management program.
# A range holds the values over `above`, and up to and including `up_to`.
# Its mark is "allow", "disallow" or "undecided". Only allowed ranges appear in reasons.

"""
# tomllib's time and memory grow with the square of a dotted key's length.
DEEP_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){16}""")
ESCAPED_NULL = re.compile(r"(?<!\\)\\(?:u0000|U00000000)")
Part = TypeVar("Part")


def read_knowledge(data: bytes, features: Iterable[str] = ()) -> Knowledge:
    """Parse a knowledge file. A name that is one of `features` but for its case is respelled."""
    document = _part(_parsed(data), file_tables.Document, "the knowledge file")
    known = set(features)
    by_key = {category_key(name): name for name in known}

    def spelled(name: str) -> str:
        return name if name in known else by_key.get(category_key(name), name)

    _refuse_repeats(map(spelled, document.features), "The feature")
    _refuse_repeats(map(category_key, document.interventions), "The intervention")
    read = [_feature(spelled(name), raw) for name, raw in document.features.items()]
    blocks = [_block(at, raw, spelled) for at, raw in enumerate(document.blocked_rules, start=1)]
    checks = [_check(at, raw, spelled) for at, raw in enumerate(document.checks, start=1)]
    _refuse_repeats((category_key(check.name) for check in checks), "The check")
    library = (_intervention(*each, spelled) for each in document.interventions.items())
    knowledge = Knowledge(
        marks=tuple(mark for each in read for mark in each.marks),
        interventions=tuple(library),
        checks=tuple(checks),
        wording={name: own for each in read for name, own in each.wording.items()},
        cut_points={name: own for each in read for name, own in each.cut_points.items()},
    )
    return with_library(knowledge | Knowledge(blocked=tuple(blocks)))


def write_knowledge(knowledge: Knowledge) -> bytes:
    features = {name: _written_feature(name, knowledge) for name in knowledge.features}
    document = file_tables.Document(
        format=FORMAT,
        version=VERSION,
        interventions={
            each.name: file_tables.InterventionTable(
                each.description, each.model_written, each.starter, _written(each.only_if)
            )
            for each in knowledge.interventions
        },
        features={name: own for name, own in features.items() if own != file_tables.FeatureTable()},
        blocked_rules=[
            file_tables.BlockedRule(block.reason, _written(block.items))
            for block in knowledge.blocked
        ],
        checks=[
            file_tables.CheckTable(
                each.name,
                _written(each.items),
                list(each.interventions),
                each.urgent,
                each.model_written,
            )
            for each in knowledge.checks
        ],
    )
    return (PREFACE + tomli_w.dumps(msgspec.to_builtins(document))).encode()


def unknown_features(knowledge: Knowledge, features: Iterable[str]) -> list[str]:
    """The names in the knowledge that a table lacks: often a slip of the keyboard."""
    known = set(features)
    return [name for name in knowledge.features if name not in known]


def _parsed(data: bytes) -> dict[str, Any]:
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"A knowledge file may have at most {MAX_FILE_BYTES // 10**6} MB.")
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError("The knowledge file is not UTF-8 text. Save it as UTF-8.") from None
    if ESCAPED_NULL.search(text):
        raise InputError("The knowledge file has a null character, which cannot be stored.")
    if DEEP_KEY.search(text):
        raise InputError("The knowledge file is nested too deeply.")
    try:
        document = tomllib.loads(text)
    except RecursionError as error:
        raise InputError("The knowledge file is nested too deeply.") from error
    except ValueError as error:
        raise InputError(f"The knowledge file is not valid TOML: {error}.") from error
    if "checks" in document:
        document = {"format": FORMAT, "version": VERSION} | document
    if document.get("format") != FORMAT:
        raise InputError(f'This is not a knowledge file: it must begin with format = "{FORMAT}".')
    if document.get("version") not in (VERSION, str(VERSION)):
        raise InputError(f"This installation reads knowledge files with version = {VERSION}.")
    return document


def _feature(name: str, raw: object) -> Knowledge:
    part = _part(raw, file_tables.FeatureTable, f"the feature “{name}”")
    marks: dict[object, Mark] = {}
    for number, each in enumerate(part.ranges, start=1):
        where = f"range {number} of “{name}”"
        mark = _part(each, file_tables.ItemTable, where).to_mark(name)
        if marks.setdefault(identity(mark.item, None), mark) != mark:
            raise InputError(f"In {where}: an earlier entry has the same range. Keep only one.")
    wording = Wording(part.label, part.unit, part.phrasing, part.values)
    return Knowledge(
        marks=tuple(marks.values()),
        wording={name: wording} if wording != Wording() else {},
        cut_points={name: tuple(sorted(set(part.cut_points)))} if part.cut_points else {},
    )


def _intervention(name: str, raw: object, spelled: Callable[[str], str]) -> Intervention:
    where = f"the intervention “{name}”"
    part = _part(raw, file_tables.InterventionTable, where)
    name = _part(name.strip(), file_tables.Name, where)
    only_if = _items(part.only_if, spelled)
    return Intervention(name, part.description, part.model_written, part.starter, only_if)


def _check(number: int, raw: object, spelled: Callable[[str], str]) -> Check:
    where = f"check {number}"
    part = _part(raw, file_tables.CheckTable, where)
    name = _part(part.name.strip(), file_tables.Name, f"the name of {where}")
    items, names = _items(part.items, spelled), file_tables.names_in(part.interventions)
    return Check(name, items, names, part.urgent, part.model_written)


def _block(number: int, raw: object, spelled: Callable[[str], str]) -> Block:
    part = _part(raw, file_tables.BlockedRule, f"blocked rule {number}")
    items = _items(part.items, spelled)
    _refuse_repeats((item.feature for item in items), f"In blocked rule {number}, the feature")
    return Block(items, part.reason)


def _items(written: list[file_tables.RuleItem], spelled: Callable[[str], str]) -> tuple[Item, ...]:
    return tuple(dict.fromkeys(each.to_item(spelled(each.feature)) for each in written))


def _written(items: Iterable[Item]) -> list[file_tables.RuleItem]:
    return [file_tables.RuleItem.of(item) for item in items]


def _written_feature(name: str, knowledge: Knowledge) -> file_tables.FeatureTable:
    return file_tables.FeatureTable(
        **asdict(knowledge.wording.get(name, Wording())),
        cut_points=[file_tables.plain(cut) for cut in knowledge.cut_points.get(name, ())],
        ranges=[file_tables.ItemTable.of(mark) for mark in knowledge.marks_of.get(name, ())],
    )


def _part(raw: object, kind: type[Part], where: str) -> Part:
    try:
        return msgspec.convert(raw, kind, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"In {where}: {file_tables.in_plain_words(error)}") from error


def _refuse_repeats(names: Iterable[str], subject: str) -> None:
    for name, times in Counter(names).items():
        if times > 1:
            raise InputError(f"{subject} “{name}” is listed more than once. Keep only one.")
