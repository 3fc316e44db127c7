"""Comet: every experiment is disabled, and fetches artifacts through the REST API, which may only read."""

from __future__ import annotations

from collections.abc import Callable
from types import ModuleType, SimpleNamespace
from typing import Any
from urllib.parse import parse_qs

from .gate import Answer, Request
from .patching import skip, wrap

NEW_EXPERIMENT = "0" * 32  # the key that APIExperiment() is given


def answer(request: Request) -> Any:
    path = request.url.path
    if parse_qs(request.url.query).get("experimentKey") == [NEW_EXPERIMENT] or "/write/" in path:
        names = {"experimentName": None, "workspaceName": "", "projectName": "", "projectId": ""}
        times = {"durationMillis": 0, "startTimeMillis": 0, "endTimeMillis": 0}
        return Answer({"experimentKey": NEW_EXPERIMENT, "archived": False, **names, **times})
    return request.send() if request.only_gets or "/api/rest/" in path else Answer({})


def disable_experiments(comet: ModuleType) -> None:
    import inspect

    def init(original: Callable[..., Any], /, *args: Any, **kwargs: Any) -> None:
        call = inspect.signature(original).bind(*args, **kwargs)
        call.arguments["disabled"] = True
        original(*call.args, **call.kwargs)

    online_get_artifact = comet.Experiment.get_artifact

    def get_artifact(self: Any, *args: Any, **kwargs: Any) -> Any:
        """It is fetched for a live experiment with no key, so none is recorded as using it."""
        client = comet.API(api_key=getattr(self, "api_key", None))._client
        live = SimpleNamespace(**{**vars(self), "disabled": False, "alive": True, "id": None})
        live.rest_api_client = client
        return online_get_artifact(live, *args, **kwargs)

    wrap(comet.Experiment, "__init__", init)
    for experiment in (comet.Experiment, comet.OfflineExperiment):
        experiment.get_artifact = get_artifact
        skip(experiment, "log_artifact")
