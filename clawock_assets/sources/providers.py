"""What the clients of outside services share: how they fail, and how they keep to a rate."""

from dataclasses import dataclass
from time import monotonic, sleep

from clawock_assets.domain.core.errors import RefusalError


class ProviderError(RefusalError):
    """One request failed. Others may still succeed."""


class ShutOutError(ProviderError):
    """The provider would refuse the next request too."""


class RateLimitedError(ShutOutError):
    """The provider wants to be left alone for a while."""


@dataclass(slots=True)
class Pacer:
    per_second: float
    _next: float = 0.0

    def wait(self) -> None:
        """Returns when the next request may start."""
        if (remaining := self._next - monotonic()) > 0:
            sleep(remaining)
        self._next = monotonic() + 1 / self.per_second
