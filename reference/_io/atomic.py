"""Atomic file output: the file is either completely written or unchanged."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

from .text import FilePath

_MAX_LINK_DEPTH = 40  # Linux's limit, which also ends a cycle of links.


def resolve_output(path: FilePath) -> str | int:
    """Return the file that writing to `path` modifies: its path, or its open file descriptor.

    `os.path.realpath` alone is unsafe: it reduces "typo/../a.csv" and "a.csv/." to "a.csv",
    although the operating system finds no file at either.
    """
    target = os.fspath(path)
    for _ in range(_MAX_LINK_DEPTH):
        directory, name = os.path.split(target)
        if os.path.isdir(target) or not name:
            raise IsADirectoryError(errno.EISDIR, "expected a file name, not a directory", path)
        if not os.path.isdir(directory or os.curdir):
            raise FileNotFoundError(errno.ENOENT, "its directory does not exist", path)
        directory = os.path.realpath(directory)
        if name.isdecimal() and directory == os.path.realpath("/dev/fd") and os.path.exists(target):
            return int(name)
        if not os.path.islink(target):
            return os.path.join(directory, name)
        target = os.path.join(directory, os.readlink(target))
    raise OSError(errno.ELOOP, os.strerror(errno.ELOOP), path)


@contextmanager
def open_atomic(path: FilePath) -> Iterator[BinaryIO]:
    """Yield a temporary file that replaces `path`, with its owner and mode, once it is synced.

    A file descriptor, a pipe or a device cannot be replaced, and is written directly.
    """
    target = resolve_output(path)
    if isinstance(target, int) or (os.path.exists(target) and not os.path.isfile(target)):
        with open(target, "wb", closefd=isinstance(target, str)) as file:
            yield file
        return
    if os.path.exists(target) and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), os.fspath(path))
    temporary_path = os.path.join(os.path.dirname(target), f".knn-{os.urandom(6).hex()}.tmp")
    try:
        with open(temporary_path, "xb") as file:
            if os.path.exists(target):
                _copy_permissions(os.stat(target), file.fileno())
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary_path, target)
    except OSError as error:
        if error.errno and error.filename in (None, temporary_path):
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        raise
    finally:
        with suppress(OSError):
            os.remove(temporary_path)


def _copy_permissions(source: os.stat_result, descriptor: int) -> None:
    # A member of the group can keep the group, but only root the owner. Windows has neither.
    with suppress(OSError, AttributeError):
        os.fchown(descriptor, -1, source.st_gid)
        os.fchown(descriptor, source.st_uid, -1)
    os.fchmod(descriptor, stat.S_IMODE(source.st_mode))
