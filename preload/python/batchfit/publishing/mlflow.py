"""MLflow: what a trial writes goes to a store among its private files, and it reads from both stores.

This works on MLflow's store objects, and so for a server, Databricks and a database alike. Each method is
taken to write unless its name says that it reads.
"""

from __future__ import annotations

import contextlib
import functools
import importlib
import os
import re
import tempfile
from collections.abc import Callable
from types import ModuleType
from typing import Any
from urllib.parse import urlsplit

from .gate import Answer, Request
from .patching import skip, wrap

READING_METHOD = re.compile(r"(batch_)?(get(?!_or_create)|search|list|query|calculate|filter|validate)_")
READING_PATH = re.compile(r"get|search|list|credentials|download|graphql|invocations")
WRITING_ARTIFACTS = re.compile(r"(log|upload|delete)_")
# What these find in the real store and in the trial's is joined. Other searches are of the real store.
JOINED_SEARCHES = ("search_runs", "search_logged_models")
MISSING = "RESOURCE_DOES_NOT_EXIST"


def answer(request: Request) -> Any:
    """For whatever does not go through a store."""
    is_tracking = re.search("/mlflow|/traces", request.url.path)
    reads = request.only_gets or not is_tracking or READING_PATH.search(request.url.path)
    return request.send() if reads else Answer({})


def errors() -> type[Exception]:
    return importlib.import_module("mlflow.exceptions").MlflowException  # type: ignore[no-any-return]


@functools.lru_cache(maxsize=2)
def private_store(kind: str) -> Any:
    """All the processes of a trial share it, as they share their temporary folder."""
    os.environ["MLFLOW_ALLOW_FILE_STORE"] = "true"
    folder = os.path.join(tempfile.gettempdir(), f"batchfit-mlflow-{os.getuid()}", kind)
    return importlib.import_module(f"mlflow.store.{kind}.file_store").FileStore(folder)


def read_private_first(
    private: Callable[..., Any], real: Callable[..., Any], /, *args: Any, **kwargs: Any
) -> Any:
    with contextlib.suppress(errors()):
        if found := private(*args, **kwargs):
            return found
    return real(*args, **kwargs)


def read_real_first(
    private: Callable[..., Any], real: Callable[..., Any], /, *args: Any, **kwargs: Any
) -> Any:
    try:
        return real(*args, **kwargs)
    except errors():
        with contextlib.suppress(errors()):
            return private(*args, **kwargs)
        raise


def search_both(private: Callable[..., Any], real: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    try:
        own = private(*args, **kwargs)
    except errors():
        return real(*args, **kwargs)
    try:
        found = real(*args, **kwargs)
    except errors():  # the experiment is the trial's own
        return own
    found[:0] = own
    return found


def write(kind: str, name: str, real: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """A change to something that only the real store has, such as a run that was resumed, is dropped."""
    store = private_store(kind)
    if name in ("create_run", "create_logged_model"):
        copy_experiment(store, kwargs.get("experiment_id", args[0] if args else None))
    if name == "create_model_version":
        with contextlib.suppress(errors()):  # it exists already
            store.create_registered_model(kwargs.get("name", args[0] if args else None))
    try:
        return getattr(store, name)(*args, **kwargs) if hasattr(store, name) else None
    except NotImplementedError:
        return None
    except errors() as error:
        if getattr(error, "error_code", None) != MISSING:
            raise
        return None


def copy_experiment(store: Any, experiment_id: str | None) -> None:
    """Gives the private store an experiment with the real one's id, for the trial's runs to belong to."""
    if experiment_id and not store._has_experiment(experiment_id):
        store._create_experiment_with_id(f"batchfit-{experiment_id}", experiment_id, None, None)


def read(kind: str, name: str, real: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    private = getattr(private_store(kind), name, real)
    if name in JOINED_SEARCHES:
        return search_both(private, real, *args, **kwargs)
    if name.startswith("search_"):
        return real(*args, **kwargs)
    # Versions and experiments have short ids, which the two stores may share. Runs and models do not.
    if kind == "model_registry" or name == "get_experiment":
        return read_real_first(private, real, *args, **kwargs)
    return read_private_first(private, real, *args, **kwargs)


def is_local(uri: object) -> bool:
    return urlsplit(str(uri)).scheme in ("", "file", "sqlite")


def public_methods(owner: object) -> list[str]:
    return [name for name in dir(type(owner)) if name[0] != "_" and callable(getattr(type(owner), name))]


def divert(kind: str, registry_class: type) -> None:
    def get_store(original: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        store = original(*args, **kwargs)
        if "batchfit_diverted" in vars(store) or type(store).__name__ == "FileStore":
            return store
        if is_local(getattr(store, "db_uri", "server:")):
            return store
        store.batchfit_diverted = True
        skip(store, "_await_model_version_creation")
        for name in public_methods(store):
            wrap(store, name, functools.partial(read if READING_METHOD.match(name) else write, kind, name))
        return store

    wrap(registry_class, "get_store", get_store)


def divert_runs(registry: ModuleType) -> None:
    divert("tracking", registry.TrackingStoreRegistry)


def divert_models(registry: ModuleType) -> None:
    divert("model_registry", registry.ModelRegistryStoreRegistry)


def skip_uploads(registry: ModuleType) -> None:
    """A run that was resumed, or one in a local store, may keep its artifacts on a server or in a bucket."""

    def get_repository(original: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        repository = original(*args, **kwargs)
        if not is_local(repository.artifact_uri):
            for name in filter(WRITING_ARTIFACTS.match, public_methods(repository)):
                skip(repository, name)
        return repository

    wrap(registry.ArtifactRepositoryRegistry, "get_artifact_repository", get_repository)
