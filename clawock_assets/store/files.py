"""Writing a file so that it is whole, or absent, after a crash."""

import hashlib
import os
import uuid
from pathlib import Path


def write_durably(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    sync_folder(path.parent)


def on_disk(name: str) -> str:
    """Stored files are named in UTF-8, so that a process in any locale finds them."""
    return os.fsdecode(name.encode(errors="surrogateescape"))


def from_disk(name: str) -> str:
    return os.fsencode(name).decode(errors="surrogateescape")


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def sync_file(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def sync_folder(folder: Path) -> None:
    """A new name is only safe once its folder is on disk too. Windows has no such call."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
