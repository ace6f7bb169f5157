"""Decompression and decoding of a file or of standard input, in blocks of whole lines."""

import codecs
import io
import os
import sys
import time
from collections.abc import Iterator
from contextlib import nullcontext
from typing import Any
lazy import gzip
lazy import select

from .file_formats import check_table_format, split_suffixes

type FilePath = str | os.PathLike[str]
type Source = Any  # A path, a file object, or `records.Records`.

MODEL_MAGIC = b"twinknn model "

BLOCK_LENGTH = 1 << 16
MAX_LINE_LENGTH = 8_000_000
MAX_TABLE_LENGTH = 1_000_000_000
# Real tables compress by a factor of up to several dozen; gzip's maximum is about 1,000.
MAX_COMPRESSION_RATIO = 300
DECOMPRESSION_ALLOWANCE = 32_000_000
# The first lines of a pipe get this long to arrive, so that a fast writer's layout is detected from
# a full sample. It delays a slow writer's first answer.
SAMPLE_TIMEOUT_SECONDS = 0.1


class IdleBlock(str):
    """A block of lines after which a pipe had no more input ready."""


def is_path(source: Source) -> bool:
    """Return whether `source` is a path."""
    return isinstance(source, str | bytes | os.PathLike)


def is_file(source: Source) -> bool:
    """Return whether `source` is a path or a file object."""
    return is_path(source) or callable(getattr(source, "read", None))


def format_source(source: Source) -> str:
    """Return the name that messages use for `source`."""
    if is_path(source):
        return "standard input" if source == "-" else os.fsdecode(source)
    return name if isinstance(name := getattr(source, "name", None), str) and name else "the file"


def is_directory(source: Source) -> bool:
    """Return whether `source` is a directory. "-" is always standard input."""
    return is_path(source) and source != "-" and os.path.isdir(source)


def is_model(path: FilePath) -> bool:
    """Return whether `path` is a model file, possibly truncated."""
    if path == "-" or not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        prefix = file.read(len(MODEL_MAGIC))
    return bool(prefix) and MODEL_MAGIC.startswith(prefix)


def stream_text(source: Source, encoding: str | None, marks_idle: bool = False) -> Iterator[str]:
    """Yield the text of the file `source` in blocks of lines that end in a line feed.

    With `marks_idle`, a block after which the reader would have to wait is an `IdleBlock`.
    """
    path = os.fsdecode(source) if is_path(source) else ""
    source = sys.stdin.buffer if path == "-" else source
    with open(path, "rb") if is_path(source) else nullcontext(source) as file:
        if isinstance(file.read(0), str) and encoding:
            raise ValueError("encoding cannot be given with a text file, which is already decoded")
        counter, length = _CountingReader(file, marks_idle and bool(path)), 0
        for block in _decode_blocks(counter, path, encoding or "utf-8"):
            yield block if length else type(block)(block.removeprefix("\ufeff"))
            length += len(block)
            if length > DECOMPRESSION_ALLOWANCE + MAX_COMPRESSION_RATIO * counter.byte_count:
                raise ValueError(
                    f"the file expands to over {MAX_COMPRESSION_RATIO} times its size, which is "
                    "the limit; if it is a table, decompress it first"
                )


def read_text(source: Source, encoding: str | None) -> list[str]:
    """Return all the blocks of `source`, so that an oversized table is refused before parsing."""
    blocks, length = [], 0
    file_size = os.path.getsize(source) if is_path(source) and source != "-" else 0
    for block in stream_text(source, encoding):
        length += len(block)
        if max(length, file_size) > MAX_TABLE_LENGTH:
            raise ValueError(f"the table is over the limit of {MAX_TABLE_LENGTH:,} characters")
        blocks.append(block)
    return blocks


def _decode_blocks(counter: _CountingReader, path: str, encoding: str) -> Iterator[str]:
    file: Any = io.BufferedReader(counter, BLOCK_LENGTH)
    suffix, codec = split_suffixes(path)
    # Browsers decompress .gz files but keep the name.
    if codec is None or codec.__name__ == "gzip":
        codec = gzip if file.peek(1).startswith(b"\x1f") else None
    message = (
        f"the file is not {encoding} text; save it as UTF-8, or give --encoding the one that it "
        "was saved in (a wrong encoding can garble the text without an error)"
    )
    try:
        file = codec.open(file) if codec else file
        if (prefix := file.peek(BLOCK_LENGTH)).startswith(MODEL_MAGIC):
            raise ValueError("the file is a model, but a table is expected")
        check_table_format(suffix, prefix)
        " ".encode(encoding)  # Unlike `codecs`, it rejects a transform such as hex.
        decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), True)
        partial_line = ""
        while data := file.read1(BLOCK_LENGTH):
            if "\0" in (text := decoder.decode(data)):
                raise ValueError(message + " (it contains a NUL character)")
            if len(partial_line) + len(text.partition("\n")[0]) >= MAX_LINE_LENGTH:
                raise ValueError(f"a line is over the limit of {MAX_LINE_LENGTH:,} characters")
            if end := text.rfind("\n") + 1:
                block, partial_line = partial_line + text[:end], ""
                yield IdleBlock(block) if not codec and counter.is_idle(len(data)) else block
            partial_line += text[end:]
        if partial_line := partial_line + decoder.decode(b"", True):
            yield partial_line.removesuffix("\n") + "\n"
    except LookupError:
        raise ValueError(f"--encoding {encoding} is not a known text encoding") from None
    except UnicodeError:
        raise ValueError(message) from None
    except Exception as error:  # The codecs' errors have no common base class.
        if codec is None or isinstance(error, ValueError | MemoryError):
            raise
        raise ValueError("the compressed data is truncated or corrupt") from None


class _CountingReader(io.RawIOBase):
    """Counts the bytes read, since a pipe has no `tell`. Closing it leaves `source` open."""

    def __init__(self, source: Any, marks_idle: bool) -> None:
        self._source, self.byte_count, self._deadline = source, 0, 0.0
        self._can_be_idle = marks_idle and not source.seekable()
        self._is_text = isinstance(source.read(0), str)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if self._is_text:  # A character takes up to 4 bytes.
            data = self._source.read(len(buffer) // 4).encode()
        else:
            data = getattr(self._source, "read1", self._source.read)(len(buffer))
        self._deadline = self._deadline or time.monotonic() + SAMPLE_TIMEOUT_SECONDS
        buffer[: len(data)] = data
        self.byte_count += len(data)
        return len(data)

    def is_idle(self, read_size: int) -> bool:
        """Return whether no input is ready, after a read of `read_size` bytes."""
        if not self._can_be_idle:
            return False
        is_full = read_size == BLOCK_LENGTH  # The writer is probably blocked, and will continue.
        timeout = SAMPLE_TIMEOUT_SECONDS if is_full else max(0, self._deadline - time.monotonic())
        try:
            return not select.select([self._source], [], [], timeout)[0]
        except OSError:  # On Windows, `select` takes only sockets.
            return not is_full
