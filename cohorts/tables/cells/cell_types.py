"""A file's typed columns as the few types that are read: text, numbers, truth values and times."""

from contextlib import suppress
from uuid import UUID

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from asthma_portal.arrays import IntArray
from cohorts.tables.cells import limits

TEXT = (pa.string(), pa.large_string())
BYTES = (pa.binary(), pa.large_binary(), pa.binary_view(), pa.string_view(), pa.null())
AS_THEY_ARE = (
    *(pa.types.is_integer, pa.types.is_floating, pa.types.is_boolean),
    *(pa.types.is_date, pa.types.is_time, pa.types.is_timestamp),
)
USUAL_BYTES = 100
TRAILING_ZEROS = r"^(-?\d+)\.0+$|^(-?\d+\.\d*[1-9])0+$|^(0)E-\d+$"


def readable(cells: pa.ChunkedArray) -> pa.ChunkedArray | None:
    """The cells as a CSV of them would read, or None for lists, records, bytes and the like."""
    kind = _value_type(cells)
    if kind in TEXT or any(is_kind(kind) for is_kind in AS_THEY_ARE):
        return cells.cast(pa.float32()) if kind == pa.float16() else cells
    if kind == pa.uuid():
        ids = cells.cast(pa.binary(16)).to_pylist()
        return pa.chunked_array([[each and str(UUID(bytes=each)) for each in ids]], pa.string())
    if pa.types.is_decimal(kind):
        texts = pc.replace_substring_regex(cells.cast(pa.string()), TRAILING_ZEROS, r"\1\2\3")
        return texts.cast(pa.float64()) if pc.any(pc.match_substring(texts, ".")).as_py() else texts
    if kind in BYTES:
        with suppress(pa.ArrowInvalid):
            return cells.cast(pa.string())
    return None


def first_too_long(cells: pa.ChunkedArray) -> int | None:
    """The position of the first cell past the limit on length."""
    if all(texts.nbytes <= limits.LONGEST_CELL for texts in _texts(cells)):
        return None
    lengths = [
        pc.utf8_length(chunk.dictionary).take(chunk.indices)
        if pa.types.is_dictionary(cells.type)
        else pc.utf8_length(chunk)
        for chunk in cells.chunks
    ]
    at = pc.index(pc.greater(pa.chunked_array(lengths), limits.LONGEST_CELL), True).as_py()
    return at if at >= 0 else None


def without_nul(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """The cells with a space for each NUL, which PostgreSQL cannot store."""
    held = (texts.buffers()[2] or b"" for texts in _texts(cells))
    if all(np.frombuffer(data, np.uint8).all() for data in held):
        return cells
    return pc.replace_substring(without_dictionary(cells), "\0", " ")


def without_dictionary(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """The cells themselves, where they are held as codes into a dictionary."""
    if not pa.types.is_dictionary(cells.type):
        return cells
    chunks = [take_cells(chunk.dictionary, chunk.indices) for chunk in cells.chunks]
    return pa.chunked_array(chunks, cells.type.value_type)


def take_cells(texts: pa.Array, codes: pa.Array | IntArray) -> pa.Array:
    """The text of each code, as `take` gives it but in less memory.

    `take` reserves the texts' mean size for every row: gigabytes, if one text is long.
    """
    if texts.type not in TEXT or texts.nbytes <= USUAL_BYTES * len(texts):
        return texts.take(codes)
    held = np.array([*texts.to_pylist(), None], object)
    return pa.array(held[pa.array(codes).cast(pa.int64()).fill_null(-1).to_numpy()], texts.type)


def dictionary_encoded(cells: pa.ChunkedArray) -> pa.DictionaryArray:
    """Distinct values in the order of their first rows. A typed column may list some in no row."""
    if not pa.types.is_dictionary(cells.type) or cells.num_chunks != 1:
        return without_dictionary(cells).dictionary_encode().combine_chunks()
    used = cells.chunk(0).indices.dictionary_encode()
    values = take_cells(cells.chunk(0).dictionary, used.dictionary)
    return pa.DictionaryArray.from_arrays(used.indices, values, safe=False)


def narrowest_integer(most: int) -> np.dtype:
    """The smallest type that holds 0 to `most`, and the difference of any two of those."""
    return np.min_scalar_type(-most - 1)


def _value_type(cells: pa.ChunkedArray) -> pa.DataType:
    return cells.type.value_type if pa.types.is_dictionary(cells.type) else cells.type


def _texts(cells: pa.ChunkedArray) -> list[pa.Array]:
    if _value_type(cells) not in TEXT:
        return []
    return [getattr(chunk, "dictionary", chunk) for chunk in cells.chunks]
