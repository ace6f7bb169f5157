"""The bytes of a model file: a version line, a line of JSON, raw arrays, and a checksum."""

import hashlib
import io
import json
import os
import re
import sys
from array import array
from collections.abc import Iterator
from contextlib import nullcontext
from typing import Any, BinaryIO

from .._core import limits
from .._core.matrix import Matrix
from .atomic import open_atomic
from .text import MODEL_MAGIC, Source, is_path

FORMAT_VERSION = 2
MAX_HEADER_SIZE = 100_000_000
DIGEST_SIZE = hashlib.sha256().digest_size
TYPE_CODES = {"float64": "d", "int64": "q", "uint8": "B"}

# A stream of unknown size is read this many bytes at a time, which bounds a wasted allocation.
STREAM_READ_SIZE = 1 << 20

type Header = dict[str, Any]
type Arrays = dict[str, Matrix]


def write_container(target: Source, header: Header, arrays: Arrays) -> None:
    """Write to the file object `target`, or replace the file at that path atomically."""
    check_is_binary(target, "write")
    digest = hashlib.sha256()
    with open_atomic(target) if is_path(target) else nullcontext(target) as file:
        for part in serialize_parts(header, arrays):
            digest.update(part)
            write_all(file, part)
        write_all(file, digest.digest())


def read_container(source: Source) -> tuple[int, Header, Arrays]:
    """The format version and the contents. It allocates no more than the file's real size."""
    check_is_binary(source, "readline")
    with open(source, "rb") if is_path(source) else nullcontext(source) as file:
        version_line, version = read_version(file)
        header_line = file.readline(MAX_HEADER_SIZE)
        header, shapes = parse_header(header_line)
        sizes = [array(code).itemsize * m * n for code, m, n in shapes.values()]
        read_size = STREAM_READ_SIZE
        if is_path(source) and os.path.isfile(source):
            read_size = os.fstat(file.fileno()).st_size
            if read_size != (expected_size := file.tell() + sum(sizes) + DIGEST_SIZE):
                raise ValueError(
                    "the model is truncated or damaged: "
                    f"it has {read_size:,} bytes, not {expected_size:,}"
                )
            limits.check_memory_limit(sum(sizes) // 4, name="the model")  # Arrays and index.
        digest = hashlib.sha256(version_line + header_line)
        arrays = {}
        for (name, shape), size in zip(shapes.items(), sizes):
            digest.update(data := read_exactly(file, size, read_size))
            arrays[name] = Matrix.from_buffer(swap_bytes(data, shape[0]), *shape)
        if read_exactly(file, DIGEST_SIZE, read_size) != digest.digest():
            raise ValueError("the model is damaged: its checksum does not match")
    return version, header, arrays


def check_is_binary(source: Source, method: str) -> None:
    if not is_path(source) and (isinstance(source, io.TextIOBase) or not hasattr(source, method)):
        raise TypeError(f"path must be a path or a binary file object, not {type(source).__name__}")


def write_all(file: Any, data: Any) -> None:
    """An unbuffered `file` can write only part of `data` in one call."""
    while (size := file.write(data)) is not None and size < len(data):
        data = memoryview(data)[size:]


def read_exactly(file: Any, size: int, read_size: int) -> Any:
    """The next `size` bytes. Memory grows by `read_size` at a time, and only as they arrive."""
    if len(data := file.read(min(size, read_size))) < size:
        data = bytearray(data)
    while len(data) < size:
        if not (part := file.read(min(size - len(data), read_size))):
            raise ValueError("the model is truncated or damaged: it ends before its stated size")
        limits.check_memory_limit(len(data) // 8, name="the model")
        data += part
    return data


def serialize_parts(header: Header, arrays: Arrays) -> Iterator[bytes | memoryview]:
    type_names = {code: name for name, code in TYPE_CODES.items()}
    shapes = [
        [name, type_names[matrix.data.format], matrix.row_count, matrix.column_count]
        for name, matrix in arrays.items()
    ]
    header_line = json.dumps({**header, "tables": shapes}, allow_nan=False).encode() + b"\n"
    if len(header_line) > MAX_HEADER_SIZE:
        raise ValueError(f"the labels and parameters exceed the limit of {MAX_HEADER_SIZE:,} bytes")
    yield b"%s%d\n" % (MODEL_MAGIC, FORMAT_VERSION)
    yield header_line
    for matrix in arrays.values():
        yield swap_bytes(matrix.data.cast("B"), matrix.data.format)


def swap_bytes(data: bytes | memoryview, type_code: str) -> bytes | memoryview:
    """Convert values between this machine's byte order and little-endian."""
    if sys.byteorder == "little":
        return data
    values = array(type_code, bytes(data))
    values.byteswap()
    return values.tobytes()


def read_version(file: BinaryIO) -> tuple[bytes, int]:
    line = file.readline(40)
    match = re.fullmatch(MODEL_MAGIC + rb"([1-9]\d*)\n", line)
    if match is None:
        has_magic = line and MODEL_MAGIC.startswith(line[: len(MODEL_MAGIC)])
        raise ValueError(
            "the model is truncated or damaged" if has_magic else "it is not a twinknn model"
        )
    if (version := int(match[1])) > FORMAT_VERSION:
        raise ValueError(
            f"the model has format version {version}, newer than version {FORMAT_VERSION}, "
            "which this twinknn reads; upgrade twinknn"
        )
    return line, version


def parse_header(line: bytes) -> tuple[Header, dict[str, tuple[str, int, int]]]:
    """The header, and each array's (type_code, row_count, column_count)."""
    try:
        header = json.loads(line)
        shapes = {name: (TYPE_CODES[kind], m, n) for name, kind, m, n in header.pop("tables")}
        sizes = [size for _, *shape in shapes.values() for size in shape]
        if all(type(size) is int and 0 < size < 2**63 for size in sizes):
            return header, shapes
    except ValueError, TypeError, KeyError, AttributeError, RecursionError:
        pass
    raise ValueError("the model is truncated or damaged: its header cannot be read")
