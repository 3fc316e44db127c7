"""Stands in for the Hugging Face Hub wherever a request would change it.

Before an upload, the client asks the Hub how to send each file. We answer that all are ignored, as by a
.gitignore, so the client reads none of them.
"""

from __future__ import annotations

import contextlib
import re
import sys
from types import ModuleType
from typing import Any
from urllib.parse import unquote

from .gate import Answer, Request
from .patching import skip

COMMIT = "0" * 40
DATE = "1970-01-01T00:00:00.000Z"
# The client's modules for calling a hosted model, and for logging in.
READING_MODULES = re.compile(r"huggingface_hub\.(inference|_oauth|_oidc|utils\._oauth)")
API_PATH = re.compile(
    r".*?/api/(?P<kind>model|dataset|space|kernel|bucket)s/(?P<repo>[^/]+/[^/]+)(?:/(?P<action>[^/]+))?"
)
FILE_PATH = re.compile(r"/(?P<repo>[^/]+/[^/]+)/(?:resolve|raw)/")
NO_SUCH_FILE = Answer({"error": "Entry not found"}, 404, (("X-Error-Code", "EntryNotFound"),))

changed_repos: set[str] = set()


def repo_url(request: Request, kind: str, repo: str) -> str:
    prefix = request.url.path.partition("/api/")[0]
    folder = "" if kind == "model" else f"{kind}s/"
    return f"{request.url.scheme}://{request.url.netloc}{prefix}/{folder}{repo}"


def user_name(request: Request) -> str:
    """The owner of a repository that was named without one."""
    token = request.headers.get("authorization", "").partition(" ")[2]
    with contextlib.suppress(Exception):  # with no token or no network, any name will do
        api = sys.modules["huggingface_hub"].HfApi(repo_url(request, "model", "").rstrip("/"))
        return str(api.whoami(token or False)["name"])
    return "user"


def create_repo(request: Request) -> Answer:
    wanted = request.json()
    repo = f"{wanted.get('organization') or user_name(request)}/{wanted.get('name')}"
    changed_repos.add(repo)
    return Answer({"url": repo_url(request, wanted.get("type") or "model", repo), "name": repo, "id": repo})


def change_repo(request: Request, kind: str, repo: str, action: str) -> Answer:
    changed_repos.add(repo)
    if action == "preupload":
        files = request.json().get("files", [])
        return Answer({"files": [{**file, "uploadMode": "regular", "shouldIgnore": True} for file in files]})
    url = repo_url(request, kind, repo)
    commit = {"commitUrl": f"{url}/commit/{COMMIT}", "commitOid": COMMIT}
    return Answer({"url": url, "pullRequestUrl": f"{url}/discussions/0", "num": 0, **commit})


def read_empty_repo(repo: str, action: str | None, path: str) -> Answer:
    info = {"id": repo, "sha": COMMIT, "siblings": [], "tags": [], "private": True, "lastModified": DATE}
    bodies: dict[str | None, object] = {
        None: info,
        "revision": info,
        "tree": [],
        "paths-info": [],
        "commits": [],
        "refs": {"branches": [], "converts": [], "tags": [], "pullRequests": []},
        "discussions": {"discussions": [], "count": 0, "start": 0},
    }
    is_subfolder = action == "tree" and "/" in path.partition("/tree/")[2].rstrip("/")
    return Answer(bodies[action]) if action in bodies and not is_subfolder else NO_SUCH_FILE


def read(request: Request, repo: str, action: str | None) -> Any:
    """A repository or a branch that the trial believes it made is not on the Hub, and reads as empty."""
    response = request.send()
    is_missing = (
        response.status_code in (401, 404) and response.headers.get("X-Error-Code") != "EntryNotFound"
    )
    if not (is_missing and repo in changed_repos):
        return response
    response.close()
    return read_empty_repo(repo, action, request.url.path)


def answer(request: Request) -> Any:
    path = unquote(request.url.path)
    if READING_MODULES.match(request.caller):
        return request.send()
    if api := API_PATH.match(path):
        if request.only_gets or "paths-info" in path.split("/"):
            return read(request, api["repo"], api["action"])
        return change_repo(request, api["kind"], api["repo"], api["action"])
    if request.only_gets:
        file = FILE_PATH.search(path)
        return read(request, file["repo"], "resolve") if file else request.send()
    return create_repo(request) if path.endswith("/api/repos/create") else Answer({})


def skip_bucket_uploads(hf_api: ModuleType) -> None:
    """These go straight to Xet's storage, without asking the Hub first."""
    skip(hf_api.HfApi, "_batch_bucket_files")


def skip_git_pushes(repository: ModuleType) -> None:
    """Before version 1, the client could also run `git push`."""
    repository.Repository.git_push = lambda self, *args, **kwargs: self.git_head_commit_url()


def refuse_xet_uploads(hf_xet: ModuleType) -> None:
    """Xet's client is not Python, so the gate cannot see its requests. No known route leads here."""

    def refuse(*args: object, **kwargs: object) -> None:
        raise PermissionError("batchfit: a trial may not upload to the Hugging Face Hub")

    owners = {"upload_files": hf_xet, "upload_bytes": hf_xet}
    owners["new_upload_commit"] = getattr(hf_xet, "XetSession", hf_xet)
    for name, owner in owners.items():
        if hasattr(owner, name):
            setattr(owner, name, refuse)
