"""ClearML: a trial's changes to tasks, models and projects stay in memory, and are laid over what it reads.

ClearML's own offline mode cannot fetch a dataset or a model. Its API is uniform, `service.action` with a JSON
body, so a few rules stand in for the server.
"""

from __future__ import annotations

import sys
import uuid
from collections.abc import Callable
from types import ModuleType
from typing import Any

from .gate import Answer, Request
from .patching import skip, wrap

OWN_PREFIX = "0" * 12  # of the ids that we make up, so that the trial's other processes know them too
READING_ACTIONS = ("get_", "login", "ping", "info", "config", "scalar_metrics", "multi_task", "debug_images")
STATUS_AFTER = {
    "create": "created",
    "reset": "created",
    "started": "in_progress",
    "enqueue": "queued",
    "stopped": "stopped",
    "completed": "completed",
    "failed": "failed",
    "publish": "published",
}

changes: dict[str, dict[str, Any]] = {}  # the fields that the trial has set, by id


def success(data: dict[str, Any]) -> Answer:
    return Answer({"meta": {"result_code": 200, "result_subcode": 0, "result_msg": "OK"}, "data": data})


def with_changes(entity: dict[str, Any]) -> dict[str, Any]:
    return {**entity, **changes.get(entity.get("id", ""), {})}


def own_entity(entity_id: str) -> dict[str, Any]:
    blank = {"name": "", "type": "training", "status": "in_progress", "tags": [], "system_tags": []}
    parts: dict[str, Any] = {name: {} for name in ("execution", "output", "script", "hyperparams", "runtime")}
    return with_changes({"id": entity_id, "models": {"input": [], "output": []}, **blank, **parts})


def change(kind: str, action: str, body: dict[str, Any]) -> Answer:
    is_new = action in ("create", "clone")
    entity_id = OWN_PREFIX + uuid.uuid4().hex[len(OWN_PREFIX) :] if is_new else body.get(kind)
    if isinstance(entity_id, str):
        fields = changes.setdefault(entity_id, {})
        if action in ("create", "edit", "update"):
            fields.update((key, value) for key, value in body.items() if key not in (kind, "force"))
        if kind == "task" and action in STATUS_AFTER:
            fields["status"] = STATUS_AFTER[action]
        if action == "add_or_update_artifacts":
            execution = fields.setdefault("execution", {})
            artifacts = {item["key"]: item for item in execution.get("artifacts", []) + body["artifacts"]}
            execution["artifacts"] = list(artifacts.values())
    return success({"id": entity_id} if is_new else {"updated": 1})


def read(request: Request, kind: str, body: dict[str, Any]) -> Any:
    """A reply has one entity under the key `kind`, or a list of them under its plural."""
    asked = body.get(kind) or body.get("id") or body.get(f"{kind}s") or body.get("task") or []
    ids = [asked] if isinstance(asked, str) else asked
    own = [own_entity(entity_id) for entity_id in ids if str(entity_id).startswith(OWN_PREFIX)]
    if own and len(own) == len(ids):
        return success({kind: own[0], f"{kind}s": own})
    response = request.send()
    if not (changes and response.ok and kind in ("task", "model", "project")):
        return response
    reply = response.json()
    data = reply.get("data", {})
    if kind in data:
        data[kind] = with_changes(data[kind])
    if f"{kind}s" in data:
        data[f"{kind}s"] = [with_changes(entity) for entity in data[f"{kind}s"]] + own
    return Answer(reply)


def answer(request: Request) -> Any:
    if not request.caller.startswith("clearml.backend_api"):
        return request.send() if request.only_gets else Answer({})
    service, _, action = request.url.path.rpartition("/")[2].partition(".")
    if action == "login":
        return request.send_once()  # ClearML would retry for hours
    if action.startswith(READING_ACTIONS):
        return read(request, service[:-1], request.json())
    return change(service[:-1], action, request.json())


def undo_offline_default(definitions: ModuleType) -> None:
    """The harness sets the variable's older name, for a Python that does not run this code."""
    entry = definitions.ENV_OFFLINE_MODE
    entry.keys = tuple(key for key in entry.keys if key != "TRAINS_OFFLINE_MODE")


def go_offline_without_server(session: ModuleType) -> None:
    """A job may be tried on a machine that has no credentials, or cannot reach the server."""

    def connect(original: Callable[..., Any], self: Any) -> None:
        try:
            original(self)
        except (session.MissingConfigError, session.LoginError):
            sys.modules["clearml"].Task.set_offline(True)

    wrap(session.Session, "_connect", connect)


def skip_uploads(helper: ModuleType) -> None:
    """There is a driver for the file server and for each cloud store. Local files are private already."""
    for driver in helper._Driver.__subclasses__():
        if driver is not helper._FileStorageDriver:
            for name in ("upload_object", "upload_object_via_stream", "delete_object", "test_upload"):
                skip(driver, name, True)


def report_from_threads(task: ModuleType) -> None:
    """ClearML would fork a process to report, whose changes this one would not see."""
    task.Task._report_subprocess_enabled = False
