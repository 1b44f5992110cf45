"""Requests to EDGAR, under the SEC's rules of access."""

from collections.abc import Iterator
from contextlib import contextmanager

import httpx

from clawock_assets.sources.providers import Pacer, ProviderError, RateLimitedError, ShutOutError
from clawock_assets.sources.tables import MAX_FILE_BYTES, SourceFile


class EdgarClient:
    def __init__(self, contact: str, timeout_seconds: float, pacer: Pacer) -> None:
        self._http = httpx.Client(headers={"User-Agent": contact}, timeout=timeout_seconds)
        self._pacer = pacer

    def close(self) -> None:
        self._http.close()

    def get(self, url: str, name: str) -> SourceFile:
        if (reply := self.find(url, name)) is None:
            raise ProviderError(f"EDGAR has nothing at {url}. Check [edgar.ciks] in config/providers.toml.")
        return reply

    def find(self, url: str, name: str) -> SourceFile | None:
        """The reply under that name, or None if EDGAR has no such document."""
        self._pacer.wait()
        try:
            with self._http.stream("GET", url) as response:
                content = _body(response)
        except httpx.HTTPError as error:
            raise ProviderError(
                f"EDGAR could not be reached ({type(error).__name__}). Check the connection, and try again."
            ) from None
        status = response.status_code
        # The SEC has also been seen to announce its rate limit with a 403.
        if status == 429 or (status == 403 and b"Rate Threshold" in content):
            raise RateLimitedError(f"EDGAR answered HTTP {status}: too many requests.")
        if status == 403:
            raise ShutOutError("EDGAR refused access (HTTP 403). Check `contact` in config/providers.toml.")
        if status == 404:
            return None
        if status != 200 or not content:
            raise ProviderError(f"EDGAR answered HTTP {status} without a document for {url}. Try again later.")
        return SourceFile(name, content)


def _body(response: httpx.Response) -> bytes:
    content = bytearray()
    for chunk in response.iter_bytes():
        content += chunk
        if len(content) > MAX_FILE_BYTES:
            raise ProviderError(f"EDGAR's reply for {response.url} is over the limit of {MAX_FILE_BYTES:,} bytes.")
    return bytes(content)


@contextmanager
def reading(reply: SourceFile) -> Iterator[None]:
    """Around the parsing of a reply, which may have any shape."""
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
        raise ProviderError(f"EDGAR's reply {reply.name} is not in the expected form. Try again later.") from None
