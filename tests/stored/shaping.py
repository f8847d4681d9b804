"""`python -m tests.stored.shaping` records each format's shape, as a line for every stored field.

It only ever adds a file. A shape that differs from its record needs a new version: an `Upgrade`.
"""

import re
from enum import Enum
from importlib import import_module
from pathlib import Path

from msgspec import inspect

from asthma_portal.formats import Format
from asthma_portal.process import installation

ROOT = Path(__file__).parents[2]
RECORDS = Path(__file__).parent / "shapes"


def every_format():
    formats = {}
    for package in ROOT.glob("*/__init__.py"):
        for file in package.parent.rglob("*.py") if package.parent.name != "tests" else ():
            if re.search(r"^\w+(: .*)? = Format\(", file.read_text(), re.MULTILINE):
                module = import_module(".".join(file.relative_to(ROOT).with_suffix("").parts))
                formats |= {f.name: f for f in vars(module).values() if type(f) is Format}
    return formats


def record_of(format):
    return RECORDS / f"{format.name.lower().replace(' ', '-')}.{format.version}.txt"


def shape_of(format):
    """Stored names, tags and values only, so classes and modules can be renamed freely."""
    return "".join(f"{line}\n" for line in sorted(lines(inspect.type_info(format.content), "")))


def lines(kind, path):
    match kind:
        case inspect.Metadata():
            yield from lines(kind.type, path)
        case inspect.UnionType():
            for each in kind.types:
                yield from lines(each, path)
        case inspect.StructType() | inspect.DataclassType() | inspect.NamedTupleType():
            tag = f"<{kind.tag}>" if getattr(kind, "tag", None) else ""
            for field in kind.fields:
                yield from lines(field.type, f"{path}{tag}.{field.encode_name}")
        case inspect.DictType():
            yield from lines(kind.key_type, f"{path}{{key}}")
            yield from lines(kind.value_type, f"{path}{{}}")
        case inspect.CollectionType():
            yield from lines(kind.item_type, f"{path}[]")
        case inspect.TupleType():
            for place, each in enumerate(kind.item_types):
                yield from lines(each, f"{path}[{place}]")
        case inspect.EnumType() | inspect.LiteralType():
            for value in getattr(kind, "cls", None) or kind.values:
                yield f"{path} = {value.value if isinstance(value, Enum) else value}"
        case _:
            yield f"{path}: {type(kind).__name__.removesuffix('Type').lower()}"


if __name__ == "__main__":
    installation.set_up()
    for format in every_format().values():
        if not record_of(format).exists():
            record_of(format).write_text(shape_of(format))
