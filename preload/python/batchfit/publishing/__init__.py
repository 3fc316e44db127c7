"""Keeps a trial from publishing anything, while the program goes on as if it had. Reading still works.

`gate` sees each HTTP request that a known client makes, and sends on only those that read. Each client has a
module here, which answers the others, and stands in for whatever the client sends by other routes.
"""

from __future__ import annotations

import batchfit

# When the program has imported the module on the left, the function on the right is called with it.
HOOKS = {
    "requests": "gate.guard_requests",
    "httpx": "gate.guard_httpx",
    "httpx2": "gate.guard_httpx",
    "huggingface_hub.hf_api": "hub.skip_bucket_uploads",
    "huggingface_hub.repository": "hub.skip_git_pushes",
    "hf_xet": "hub.refuse_xet_uploads",
    "wandb.sdk.wandb_init": "wandb.disable_runs",
    "wandb.sdk.artifacts.artifact": "wandb.finish_drafts",
    "wandb.sdk.lib.service.service_connection": "wandb.guard_service",
    "mlflow.tracking._tracking_service.registry": "mlflow.divert_runs",
    "mlflow.tracking._model_registry.registry": "mlflow.divert_models",
    "mlflow.store.artifact.artifact_repository_registry": "mlflow.skip_uploads",
    "comet_ml": "comet.disable_experiments",
    "clearml.backend_api.session.defs": "clearml.undo_offline_default",
    "clearml.backend_api.session.session": "clearml.go_offline_without_server",
    "clearml.storage.helper": "clearml.skip_uploads",
    "clearml.task": "clearml.report_from_threads",
    "trackio": "trackio.keep_runs_local",
    "dvc": "dvc.go_offline",
    "dvclive": "dvc.go_offline",
}


def hook(name: str, target: str) -> None:
    part, function = f"{__name__}.{target}".rsplit(".", 1)
    batchfit.after_importing(
        name, lambda module: getattr(__import__(part, fromlist=[function]), function)(module), part
    )


def start() -> None:
    for name, target in HOOKS.items():
        hook(name, target)
