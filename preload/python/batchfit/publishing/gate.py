"""Hands each HTTP request of a known client to that client's module, whose `answer` decides what is sent.

A request is a client's if the client's code made it, so this holds for any server's address, however that was
configured. The program's other requests go out untouched.
"""

from __future__ import annotations

import importlib
import io
import json
import os
import sys
import traceback
from collections.abc import Callable
from types import ModuleType
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from .patching import wrap

HTTP_LIBRARIES = ("requests", "httpx", "httpx2")
# Each client's package, and the module here that answers for it.
CLIENTS = {
    "huggingface_hub": "hub",
    "wandb": "wandb",
    "wandb_gql": "wandb",
    "mlflow": "mlflow",
    "comet_ml": "comet",
    "clearml": "clearml",
    "trackio": "trackio",
}


class Answer(NamedTuple):
    """A response that we make in the server's place."""

    body: object
    status: int = 200
    headers: tuple[tuple[str, str], ...] = ()


class Request:
    def __init__(self, native: Any, read_body: Callable[[], Any], send: Callable[[], Any]) -> None:
        self.caller = calling_module()
        self.method: str = native.method
        self.url = urlsplit(str(native.url))
        self.headers = native.headers
        self.read_body = read_body
        self.send = send  # returns the HTTP library's own response
        self.send_once = send  # the same, without the client's retries

    @property
    def only_gets(self) -> bool:
        return self.method in ("GET", "HEAD", "OPTIONS")

    def json(self) -> dict[str, Any]:
        """The body, or an empty dict if that is no JSON object."""
        try:
            body = json.loads(self.read_body())
        except (TypeError, ValueError):
            return {}
        return body if isinstance(body, dict) else {}


def calling_module() -> str:
    """The module that called the HTTP library. Frames between the library's own are wrappers."""
    names = [str(frame.f_globals.get("__name__")) for frame, _ in traceback.walk_stack(sys._getframe())]
    caller = ""
    for name in reversed(names):
        if name.partition(".")[0] in HTTP_LIBRARIES:
            return caller
        if name != "contextlib":
            caller = name
    return next((name for name in names if not name.startswith("batchfit.")), "")


def client_of(request: Request) -> str | None:
    # Libraries borrow the Hub client's session, and scripts call the Hub's API by themselves.
    hub_hosts = ("huggingface.co", urlsplit(os.environ.get("HF_ENDPOINT", "")).netloc)
    is_for_hub = request.url.netloc in hub_hosts and request.url.path.startswith("/api/")
    package = request.caller.partition(".")[0]
    return CLIENTS.get(package) or ("hub" if is_for_hub else None)


def handle(request: Request, to_native: Callable[[Answer], Any]) -> Any:
    client = client_of(request)
    if not client:
        return request.send()
    response = importlib.import_module(f"{__package__}.{client}").answer(request)
    return to_native(response) if isinstance(response, Answer) else response


def guard_requests(requests: ModuleType) -> None:
    def send(original: Callable[..., Any], session: Any, /, request: Any, **options: Any) -> Any:
        def to_native(answer: Answer) -> Any:
            response = requests.Response()
            response.status_code, response.url, response.request = answer.status, request.url, request
            response.headers.update([("Content-Type", "application/json"), *answer.headers])
            response.raw = io.BytesIO(json.dumps(answer.body).encode())
            return response

        seen = Request(request, lambda: request.body, lambda: original(session, request, **options))
        seen.send_once = lambda: original(requests.Session(), request, **options)
        return handle(seen, to_native)

    wrap(requests.Session, "send", send)


def guard_httpx(httpx: ModuleType) -> None:
    def send(original: Callable[..., Any], client: Any, /, request: Any, **options: Any) -> Any:
        def to_native(answer: Answer) -> Any:
            return httpx.Response(answer.status, json=answer.body, headers=answer.headers, request=request)

        return handle(Request(request, request.read, lambda: original(client, request, **options)), to_native)

    wrap(httpx.Client, "send", send)
