"""Fails any test in which a provider's client is about to leave the machine."""

import httpx
import pytest
from curl_cffi.requests import Session

_LOOPBACK = ("127.0.0.1", "::1", "localhost")


def stay_offline():
    """Never undone, since a thread that a test abandoned may still be running after it."""
    send = httpx.HTTPTransport.handle_request

    def loopback_only(transport, request):
        if request.url.host not in _LOOPBACK:
            pytest.fail(f"A test asked {request.url.host}. Use a stand-in.")
        return send(transport, request)

    httpx.HTTPTransport.handle_request = loopback_only
    Session.request = lambda *_, **__: pytest.fail("A test used yfinance's own session. Use the `yahoo` fixture.")
