"""Models' replies, under the digest of the request. The folder may be deleted; the replies are objects."""

import re
from dataclasses import dataclass
from pathlib import Path

from clawock_assets.store.files import write_durably
from clawock_assets.store.workspace import Workspace


@dataclass(frozen=True, slots=True)
class ReplyCache:
    workspace: Workspace

    def get(self, request_digest: str) -> bytes | None:
        pointer = self._pointer(request_digest)
        digest = pointer.read_text(encoding="ascii", errors="replace") if pointer.exists() else ""
        return self.workspace.objects.get(digest) if re.fullmatch(r"[0-9a-f]{64}", digest) else None

    def put(self, request_digest: str, reply: bytes) -> None:
        self.workspace.state_format()
        write_durably(self._pointer(request_digest), self.workspace.objects.put("reply.json", reply).encode())

    def _pointer(self, request_digest: str) -> Path:
        return self.workspace.data / "cache" / "replies" / request_digest[:2] / request_digest
