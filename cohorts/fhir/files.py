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
    most = LONGEST_MB * MB
    try:
        with member.unpacked() as unpacked:
            stream = BufferedReader(cast("RawIOBase", unpacked), 2**16)
            may_go_on = is_document(member)
            for line, read in enumerate(iter(partial(stream.readline, most + 1), b""), start=1):
                text = read.removeprefix(BOM_UTF8)
                if len(read) <= most and (not text or text.isspace()):
                    continue
                if may_go_on and not _is_whole(text):
                    text += stream.read(max(0, most + 1 - len(text)))
                may_go_on = False
                if len(text) > most or len(read) > most:
                    raise InputError(
                        f"{member.name}, line {line:,}: a line or a Bundle is past the limit of "
                        f"{LONGEST_MB} MB. Export NDJSON, or a Bundle for each patient."
                    )
                yield line, text
    except DAMAGE as error:
        raise InputError(
            f"{member.name} is cut short, damaged or locked with a password. Fetch it again."
        ) from error


def refusal(member: Member, line: int, text: bytes, error: Exception, entry: str) -> InputError:
    """For a document that begins on `line`. `entry` is the place within a Bundle, if any."""
    if isinstance(error, Malformed):
        cause = str(error)
    elif isinstance(error, msgspec.ValidationError):
        cause = f"this is not a FHIR R4 resource. {error}."
    elif isinstance(error, RecursionError):
        cause = "the JSON is nested too deeply."
    elif isinstance(error, UnicodeError) or b"\0" in text[:4]:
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
