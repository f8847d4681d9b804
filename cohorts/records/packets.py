"""Several files as one, by name: a zip with no compression, and the same bytes every time."""

import io
from collections.abc import Iterable
from zipfile import ZipFile, ZipInfo


def packed(files: Iterable[tuple[str, bytes]]) -> bytes:
    data = io.BytesIO()
    with ZipFile(data, "w") as packet:
        for name, content in files:
            packet.writestr(ZipInfo(name), content)
    return data.getvalue()


def unpacked(data: bytes) -> dict[str, bytes]:
    with ZipFile(io.BytesIO(data)) as packet:
        return {name: packet.read(name) for name in packet.namelist()}
