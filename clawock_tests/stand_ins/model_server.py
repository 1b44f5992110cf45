"""A server on loopback that speaks the OpenAI wire, or any other JSON, from a script."""

import contextlib
import json
import math
import threading
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Reply:
    body: object
    """Bytes go as they are, and anything else as JSON."""
    status: int = 200
    headers: dict = field(default_factory=dict)
    manner: str = "whole"
    """Or "silent", "cut" or "trickle"."""


@dataclass
class Request:
    path: str
    headers: dict
    body: dict

    @property
    def prompt(self):
        return "\n".join(message["content"] for message in self.body["messages"])


def says(content, finish_reason="stop", usage=(11, 7), logprobs=None):
    """Content that is not text is written as JSON."""
    text = content if content is None or isinstance(content, str) else json.dumps(content)
    choice = {"message": {"role": "assistant", "content": text}, "finish_reason": finish_reason, "logprobs": logprobs}
    counts = usage and {"prompt_tokens": usage[0], "completion_tokens": usage[1]}
    return Reply({"object": "chat.completion", "model": "stand-in", "choices": [choice], "usage": counts})


def ranks(probabilities, scale=math.log):
    """A reply of one token, with the probability of each token that might have stood there."""
    top = [{"token": token, "logprob": scale(share)} for token, share in probabilities.items()]
    first = max(top, key=lambda one: one["logprob"])
    return says(first["token"], "length", (11, 1), {"content": [first | {"top_logprobs": top}]})


def fails(status, message="No.", retry_after=None):
    return Reply({"error": {"message": message}}, status, {} if retry_after is None else {"Retry-After": retry_after})


def stays_silent():
    return Reply(b"", manner="silent")


def hangs_up():
    """Half of a good reply, and then nothing."""
    return Reply(says("Half of this never arrives.").body, manner="cut")


def trickles():
    return Reply(b" " * 100_000, manner="trickle")


class ScriptedServer:
    """Each step is a Reply, or a function from the Request to one. `always` answers once the steps run out."""

    def __init__(self):
        self.requests, self.waits, self.always = [], [], fails(400, "The script has run out.")
        self._steps, self._closing = deque(), threading.Event()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.script = self
        self.url = f"http://127.0.0.1:{self._http.server_port}/v1"
        threading.Thread(target=self._http.serve_forever, args=(0.005,), daemon=True).start()

    def script(self, *steps):
        self._steps.extend(steps)
        return self

    def close(self):
        self._closing.set()
        self._http.shutdown()
        self._http.server_close()

    def answer(self, request, handler):
        self.requests.append(request)
        step = self._steps.popleft() if self._steps else self.always
        reply = step(request) if callable(step) else step
        if reply.manner == "silent":
            self._closing.wait()
            return
        content = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        handler.send_response_only(reply.status)
        for name, value in (
            {"Content-Type": "application/json", "Content-Length": len(content)} | reply.headers
        ).items():
            handler.send_header(name, str(value))
        handler.end_headers()
        if reply.manner == "trickle":
            while not self._closing.wait(0.01):
                handler.wfile.write(b" ")
        else:
            handler.wfile.write(content[: len(content) // 2] if reply.manner == "cut" else content)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with contextlib.suppress(ConnectionError):
            self.server.script.answer(Request(self.path, dict(self.headers), body), self)
