"""Encodes a FlatBuffer, for machines that have NumPy and no FlatBuffers package.

A table is a dictionary from field numbers to values. A value is a NumPy scalar, a NumPy array (a
vector of scalars), a string, a table, or a list of tables.
"""

import struct
from typing import Any

import numpy as np

Table = dict[int, Any]

SLOT = 8  # Every field gets the room of the widest scalar, and so is aligned.
VECTOR_ALIGNMENT = 16


class Encoder:
    """Writes parents before their children, since offsets point forwards."""

    def __init__(self, identifier: bytes) -> None:
        self.content = bytearray(4) + identifier

    def place(self, content: bytes, alignment: int, header: int = 0) -> int:
        """Appends `content` so that what follows its header is aligned, and says where."""
        self.content += bytes(-(len(self.content) + header) % alignment)
        self.content += content
        return len(self.content) - len(content)

    def vector(self, count: int, content: bytes) -> int:
        return self.place(struct.pack("<I", count) + content, VECTOR_ALIGNMENT, 4)

    def table(self, fields: Table) -> int:
        offsets = {number: SLOT * (1 + index) for index, number in enumerate(fields)}
        entries = [offsets.get(number, 0) for number in range(max(fields, default=-1) + 1)]
        size = SLOT * (1 + len(fields))
        layout = self.place(np.array([4 + 2 * len(entries), size, *entries], "<u2").tobytes(), 2)
        start = self.place(bytes(size), SLOT)
        struct.pack_into("<i", self.content, start, start - layout)
        for number, value in fields.items():
            at = start + offsets[number]
            if isinstance(value, np.generic):
                self.content[at : at + value.itemsize] = little_endian(value)
            else:
                self.link(at, value)
        return start

    def link(self, at: int, value: Any) -> None:
        """Appends `value`, and points the offset at `at` to it."""
        if isinstance(value, dict):
            start = self.table(value)
        elif isinstance(value, str):
            start = self.vector(len(value.encode()), value.encode() + b"\0")
        elif isinstance(value, list):
            start = self.vector(len(value), bytes(4 * len(value)))
            for index, element in enumerate(value):
                self.link(start + 4 + 4 * index, element)
        else:
            start = self.vector(value.size, little_endian(value))
        struct.pack_into("<I", self.content, at, start - at)


def little_endian(value: Any) -> bytes:
    return np.asarray(value, value.dtype.newbyteorder("<")).tobytes()


def encode(root: Table, identifier: bytes) -> bytes:
    encoder = Encoder(identifier)
    encoder.link(0, root)
    return bytes(encoder.content)
