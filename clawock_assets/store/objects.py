"""Files kept by the hash of their bytes: written once, and checked on every read."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from clawock_assets.domain.core.digests import sha256
from clawock_assets.domain.core.errors import DamageError
from clawock_assets.store.files import sync_folder, write_durably
from clawock_assets.store.inventory import Inventory

_WRITERS = 32


@dataclass(frozen=True, slots=True)
class ObjectStore:
    root: Path
    inventory: Inventory

    def put(self, name: str, content: bytes) -> str:
        """Returns the content's SHA-256. The name is only a help to someone browsing the folder."""
        digest = sha256(content)
        if new := self._write(name, content, digest):
            self.inventory.add([new])
        return digest

    def put_all(self, names: Mapping[bytes, str]) -> None:
        """Side by side, since nearly all of the time goes in waiting for the disk."""
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(_WRITERS) as writers:
            written = list(writers.map(self._write, names.values(), names, map(sha256, names)))
        self.inventory.add(list(filter(None, written)))

    def get(self, digest: str) -> bytes | None:
        path = self.path_of(digest)
        if path is None:
            return None
        content = path.read_bytes()
        if sha256(content) != digest:
            raise DamageError(f"{path} no longer matches its hash: it was altered. Restore it from a backup.")
        return content

    def path_of(self, digest: str) -> Path | None:
        return min(self.folder(digest).glob("[!.]*"), default=None)

    def folder(self, digest: str) -> Path:
        return self.root / digest[:2] / digest

    def _write(self, name: str, content: bytes, digest: str) -> Path | None:
        """Returns its path, if it is new."""
        if stored := self.path_of(digest):
            if stored.read_bytes() != content:
                write_durably(stored, content)  # The right bytes have turned up for a damaged object.
            return None
        path = self.folder(digest) / (re.sub(r"[^\w.\-]", "_", name)[-60:].lstrip(".") or "object")
        write_durably(path, content)
        sync_folder(path.parent.parent)
        return path
