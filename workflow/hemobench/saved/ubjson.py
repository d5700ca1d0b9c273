"""Decode the subset of Universal Binary JSON in which XGBoost serialises a booster."""

import struct
from io import BytesIO
from typing import Any

import numpy as np

NUMBER_FORMATS = {
    b"i": ">b",
    b"U": ">B",
    b"I": ">h",
    b"l": ">i",
    b"L": ">q",
    b"d": ">f",
    b"D": ">d",
}
CONSTANTS = {b"Z": None, b"T": True, b"F": False}


def decode_ubjson(data: bytes) -> Any:
    """Return the decoded value, with typed arrays as NumPy arrays.

    Raises ``ValueError`` if ``data`` is malformed.

    >>> decode_ubjson(b"{i\\x01a[$U#i\\x02\\x07\\x09}")
    {'a': array([7, 9], dtype=uint8)}
    """
    stream = BytesIO(data)
    try:
        return _read_value(stream, stream.read(1))
    except KeyError, struct.error, OverflowError, RecursionError:
        raise ValueError(f"invalid UBJSON at byte {stream.tell()}") from None


def _read_value(stream: BytesIO, marker: bytes) -> Any:
    if marker == b"{":
        return _read_object(stream)
    if marker == b"[":
        return _read_array(stream)
    if marker == b"S":
        return _read_string(stream, stream.read(1))
    return CONSTANTS[marker] if marker in CONSTANTS else _read_number(stream, marker)


def _read_number(stream: BytesIO, marker: bytes) -> Any:
    number_format = NUMBER_FORMATS[marker]
    return struct.unpack(number_format, stream.read(struct.calcsize(number_format)))[0]


def _read_string(stream: BytesIO, length_marker: bytes) -> str:
    return stream.read(_read_number(stream, length_marker)).decode()


def _read_object(stream: BytesIO) -> dict[str, Any]:
    members = {}
    while (marker := stream.read(1)) != b"}":
        key = _read_string(stream, marker)
        members[key] = _read_value(stream, stream.read(1))
    return members


def _read_array(stream: BytesIO) -> list[Any] | np.ndarray:
    """Read an array whose length precedes its items, as XGBoost always writes it."""
    marker, dtype = stream.read(1), None
    if marker == b"$":
        dtype, marker = np.dtype(NUMBER_FORMATS[stream.read(1)]), stream.read(1)
    if marker != b"#":
        raise ValueError(f"the UBJSON array at byte {stream.tell()} has no length")
    length = _read_number(stream, stream.read(1))
    if dtype is None:
        return [_read_value(stream, stream.read(1)) for _ in range(length)]
    return np.frombuffer(stream.read(length * dtype.itemsize), dtype, length)
