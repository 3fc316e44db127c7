"""Weights & Biases: every run is disabled, and reads through the public API, whose changes are dropped."""

from __future__ import annotations

import json
import os
import re
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

from .gate import Answer, Request
from .patching import wrap

MUTATION = re.compile(r"^\s*mutation\b[^{]*{\s*(\w+)", re.MULTILINE)
# The requests to W&B's service process that only read. It makes the connections, so the gate cannot see them.
READING_REQUEST = re.compile(r"(read_\w+|download_\w+|features|auth|graphql)_request")


def mutation_result(query: str) -> dict[str, None] | None:
    """The data that stands for the result of a GraphQL mutation; None for a query."""
    mutation = MUTATION.search(query)
    return {mutation[1]: None} if mutation else None


def answer(request: Request) -> Any:
    """Older clients send their GraphQL from Python."""
    query = request.json().get("query", "")
    data = mutation_result(query)
    return request.send() if request.only_gets or (query and not data) else Answer({"data": data})


def guard_service(service_connection: ModuleType) -> None:
    def reads(request: Any) -> bool:
        kinds = [field.name for field, _ in request.ListFields() if field.name != "api_id"]
        return all(map(READING_REQUEST.fullmatch, kinds)) and not mutation_result(query_of(request))

    def query_of(request: Any) -> str:
        return str(request.graphql_request.query) if hasattr(request, "graphql_request") else ""

    def send(
        original: Callable[..., Any], connection: Any, api_request: Any, *args: Any, **kwargs: Any
    ) -> Any:
        if reads(api_request):
            return original(connection, api_request, *args, **kwargs)
        response = sys.modules["wandb.proto.wandb_api_pb2"].ApiResponse()
        if data := mutation_result(query_of(api_request)):
            response.graphql_response.data_json = json.dumps(data)
        return response

    for name in ("api_request", "api_publish"):
        if hasattr(service_connection.ServiceConnection, name):
            wrap(service_connection.ServiceConnection, name, send)


def let_run_read(run: Any, path: dict[str, str | None], api_key: str | None) -> None:
    """A disabled run returns None for an artifact or a file. `path` has the entity and the project."""
    wandb: Any = sys.modules["wandb"]

    def api() -> Any:
        return wandb.Api({key: value for key, value in path.items() if value}, api_key=api_key)

    def use_artifact(artifact_or_name: Any, type: str | None = None, *args: Any, **kwargs: Any) -> Any:
        if not isinstance(artifact_or_name, str):
            return artifact_or_name
        return api().artifact(artifact_or_name, type)

    def use_model(name: str) -> str:
        folder: str = use_artifact(name).download()
        files = os.listdir(folder)
        return os.path.join(folder, files[0]) if len(files) == 1 else folder

    def restore(
        name: str, run_path: str | None = None, replace: bool = False, root: str | None = None
    ) -> Any:
        file = api().run(run_path or run.id).file(name)
        return file.download(root or run.dir, replace=replace, exist_ok=True)

    for owner in (run, wandb) if wandb.run is run else (run,):
        owner.use_artifact, owner.use_model, owner.restore = use_artifact, use_model, restore


def disable_runs(wandb_init: ModuleType) -> None:
    import inspect

    def init(original: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        call = inspect.signature(original).bind(*args, **kwargs)
        call.arguments["mode"] = "disabled"
        run = original(*call.args, **call.kwargs)
        os.makedirs(run.dir, exist_ok=True)  # scripts save their checkpoints there
        settings = call.arguments.get("settings") or {}
        given = settings if isinstance(settings, dict) else vars(settings)
        path = {key: call.arguments.get(key) or given.get(key) for key in ("entity", "project", "base_url")}
        let_run_read(run, path, given.get("api_key"))
        return run

    wrap(wandb_init, "init", init)


def finish_drafts(artifact: ModuleType) -> None:
    """A disabled run never saves an artifact, so waiting for one, or linking it, would raise an error."""

    def unless_draft(original: Callable[..., Any], self: Any, /, *args: Any, **kwargs: Any) -> Any:
        return self if self.is_draft() else original(self, *args, **kwargs)

    wrap(artifact.Artifact, "wait", unless_draft)
    wrap(artifact.Artifact, "link", unless_draft)
