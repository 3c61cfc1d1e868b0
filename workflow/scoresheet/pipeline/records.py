"""Writes a record to a file and reads it back, by its annotations. No file can run code.

Arrays and tables come first, and are mapped into memory: a large run costs only what is read of
it. The rest follows as MessagePack, and the last 8 bytes say where that starts.
"""

import math
from pathlib import Path
from typing import Any, BinaryIO

import msgspec
import numpy as np
import pyarrow as pa

_ALIGNMENT = 64


def write(record: Any, file: BinaryIO) -> None:
    def placed(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        file.write(bytes(-file.tell() % _ALIGNMENT))
        start = file.tell()
        if isinstance(value, pa.Table):
            with pa.ipc.new_stream(file, value.schema) as stream:
                stream.write_table(value)
            return [start]
        file.write(np.ascontiguousarray(value).data)
        return [start, value.dtype.str, value.shape]

    rest = msgspec.msgpack.encode(record, enc_hook=placed)
    file.write(rest + file.tell().to_bytes(8))


def read[T](path: Path, shape: type[T]) -> T:
    with pa.memory_map(bytes(path)) as file:
        content = file.read_buffer()

    def mapped(_: type, place: list[Any]) -> Any:
        if len(place) == 1:
            return pa.ipc.open_stream(content[place[0] :]).read_all()
        start, kind, sizes = place
        # Unlike the constructor of arrays, this refuses to take bytes for Python objects.
        return np.frombuffer(content, kind, math.prod(sizes), start).reshape(sizes)

    rest = content[int.from_bytes(content[-8:].to_pybytes()) : -8]
    return msgspec.msgpack.decode(rest, type=shape, dec_hook=mapped)
