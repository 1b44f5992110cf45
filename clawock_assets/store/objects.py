"""Files kept by the hash of their bytes: written once, and checked on every read."""

import re
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from clawock_assets.domain.core.digests import sha256
from clawock_assets.domain.core.errors import DamageError
from clawock_assets.store.files import sync_folder, write_durably

_WRITERS = 32


@dataclass(frozen=True, slots=True)
class ObjectStore:
    root: Path

    def put(self, name: str, content: bytes) -> str:
        """Returns the content's SHA-256. The name is only a help to someone browsing the folder."""
        digest = sha256(content)
        stored = self.path_of(digest)
        if stored is None:
            folder = self._folder(digest)
            safe_name = re.sub(r"[^\w.\-]", "_", name).lstrip(".")[-60:] or "object"
            write_durably(folder / safe_name, content)
            sync_folder(folder.parent)
        elif stored.read_bytes() != content:
            write_durably(stored, content)  # The right bytes have turned up for a damaged object.
        return digest

    def put_all(self, names: Mapping[bytes, str]) -> None:
        """Side by side, since nearly all of the time goes in waiting for the disk."""
        with ThreadPoolExecutor(_WRITERS) as writers:
            list(writers.map(self.put, names.values(), names))

    def get(self, digest: str) -> bytes | None:
        path = self.path_of(digest)
        if path is None:
            return None
        content = path.read_bytes()
        if sha256(content) != digest:
            raise DamageError(f"{path} no longer matches its hash: it was altered. Restore it from a backup.")
        return content

    def path_of(self, digest: str) -> Path | None:
        return min(self._folder(digest).glob("[!.]*"), default=None)

    def _folder(self, digest: str) -> Path:
        return self.root / digest[:2] / digest
