"""trackio: every run is local, and so among the trial's private files. It still fetches remote artifacts."""

from __future__ import annotations

import copy
import inspect
import os
from collections.abc import Callable
from types import ModuleType
from typing import Any

from .gate import Answer, Request
from .patching import skip, wrap

# The arguments of trackio.init that name a place to send to. Each has a variable too.
DESTINATIONS = ("space_id", "server_url", "dataset_id", "bucket_id")


def answer(request: Request) -> Any:
    reads = request.only_gets or request.url.path.rpartition("/")[2].startswith(("get_", "list_", "query_"))
    return request.send() if reads else Answer({"data": None})


def let_run_read(trackio: ModuleType, run: Any, space_id: str | None, server_url: str | None) -> None:
    """An artifact that is not local is fetched by a copy of the run that has the remote's client."""

    def use_artifact(original: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        try:
            return original(*args, **kwargs)
        except ValueError:
            remote = copy.copy(run)
        remote._is_local = False
        if space_id:
            remote._space_id = trackio.utils.preprocess_space_and_dataset_ids(space_id, None)[0]
        else:
            remote._server_base_url, token = trackio.utils.parse_trackio_server_url(server_url)
            remote._write_token = token or os.environ.get("TRACKIO_WRITE_TOKEN")
        source = remote._space_id or remote._server_base_url
        hf_token = trackio.huggingface_hub.get_token() if space_id else None
        remote._client = trackio.RemoteClient(source, hf_token=hf_token, write_token=remote._write_token)
        return type(run).use_artifact(remote, *args, **kwargs)

    if (space_id or server_url) and hasattr(run, "use_artifact"):
        wrap(run, "use_artifact", use_artifact)


def keep_runs_local(trackio: ModuleType) -> None:
    variables: dict[str, str] = {}

    def init(original: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        call = inspect.signature(original).bind(*args, **kwargs)
        for name in DESTINATIONS:
            if value := os.environ.pop(f"TRACKIO_{name.upper()}", None):
                variables[name] = value
        asked = {name: call.arguments.pop(name, None) or variables.get(name) for name in DESTINATIONS}
        if call.arguments.get("resume") == "must":  # the run is on the remote
            call.arguments["resume"] = "allow"
        run = original(*call.args, **call.kwargs)
        let_run_read(trackio, run, asked["space_id"], asked["server_url"])
        return run

    def deploy(original: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        """These would wait for a Space to start, and then return its id."""
        given = inspect.signature(original).bind(*args, **kwargs).arguments
        return given.get("new_space_id") or given.get("space_id") or given.get("project")

    wrap(trackio, "init", init)
    skip(trackio.run, "send_webhook")
    for owner in (trackio, trackio.deploy):
        for name in ("sync", "freeze"):
            if hasattr(owner, name):
                wrap(owner, name, deploy)
