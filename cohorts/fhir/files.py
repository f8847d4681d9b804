"""An export's JSON files, and the documents in each: a line of NDJSON, or the whole of a Bundle."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from functools import partial
from io import BufferedReader, RawIOBase
from typing import cast

import msgspec

from asthma_portal.errors import InputError
from cohorts.extracts.members import DAMAGE, Member
from cohorts.tables.cells.limits import MB
from cohorts.tables.files.parts import is_bookkeeping

ENDING = re.compile(r"\.(ndjson|jsonl|json)(\.gz)?$", re.IGNORECASE)
LONGEST_MB = 200
MOST_BLANK = 1_000


class Malformed(Exception):
    """What is wrong with a resource, in words that quote none of it."""


def may_be_fhir(member: Member) -> bool:
    """Whether a file is JSON by its name. Only its content tells which resources it holds."""
    return bool(ENDING.search(member.name.name)) and not is_bookkeeping(member.name)


def is_document(member: Member) -> bool:
    """Whether a file may be one JSON document over many lines."""
    return member.name.name.lower().removesuffix(".gz").endswith(".json")


def documents(member: Member) -> Iterator[tuple[int, bytes]]:
    """Each with the line that it begins on. One is held at a time."""
    try:
        with member.unpacked() as unpacked:
            yield from _documents(member, BufferedReader(cast("RawIOBase", unpacked), 2**16))
    except DAMAGE as error:
        raise InputError(
            f"{member.name} is cut short, damaged or locked with a password. Fetch it again."
        ) from error


def _documents(member: Member, stream: BufferedReader) -> Iterator[tuple[int, bytes]]:
    most, may_go_on, blanks = LONGEST_MB * MB, is_document(member), 0
    for line, text in enumerate(iter(partial(stream.readline, most + 1), b""), start=1):
        if may_go_on and text.strip() and not _is_whole(text.removeprefix(BOM_UTF8)):
            text += stream.read(most + 1 - len(text))
        if len(text) > most:
            raise InputError(
                f"{member.name}, line {line:,}: a line or a Bundle is past the limit of "
                f"{LONGEST_MB} MB. Export NDJSON, or a Bundle for each patient."
            )
        if (text := text.removeprefix(BOM_UTF8)) and not text.isspace():
            may_go_on, blanks = False, 0
            yield line, text
        elif (blanks := blanks + 1) > MOST_BLANK:
            raise InputError(f"{member.name} has over {MOST_BLANK:,} blank lines in a row.")


def refusal(member: Member, line: int, text: bytes, error: Exception, entry: str) -> InputError:
    """For a document that begins on `line`. `entry` is the place within a Bundle, if any."""
    if isinstance(error, Malformed):
        cause = str(error)
    elif isinstance(error, msgspec.ValidationError):
        cause = f"this is not a FHIR R4 resource. {error}."
    elif isinstance(error, RecursionError):
        cause = "the JSON is nested too deeply."
    elif b"\0" in text[:4] or text.decode(errors="ignore").encode() != text:
        cause = "this is not UTF-8 text."
    elif at := re.search(r"\(byte (\d+)\)", str(error)):
        line, cause = line + text.rstrip().count(b"\n", 0, int(at[1])), "this is not valid JSON."
    else:
        line, cause = line + text.rstrip().count(b"\n"), "the JSON is cut short."
    return InputError(f"{member.name}, line {line:,}{entry}: {cause}")


def _is_whole(line: bytes) -> bool:
    try:
        msgspec.json.decode(line, type=msgspec.Raw)
    except (msgspec.DecodeError, RecursionError):
        return False
    return True
