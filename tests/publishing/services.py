"""One mock for the Hub, W&B, ClearML, Comet, trackio and DVC Studio. It has one thing to read from each.

It writes its address to the file `url`, and each request to `requests`, as "read PATH" or "write PATH".
Only the requests that it knows count as reads.
"""

import base64
import hashlib
import http.server
import io
import json
import re
import time
import zipfile
from pathlib import Path

DATA = b"stored data"
SHA256 = hashlib.sha256(DATA).hexdigest()
MD5 = base64.b64encode(hashlib.md5(DATA).digest()).decode()
DATE = "2026-01-01T00:00:00"
DATASET = "d" * 32


def hub(path):
    if path == "/api/whoami-v2":
        return {"name": "me"}
    if path == "/api/models/me/base":
        return {"id": "me/base"}
    if path == "/me/base/resolve/main/data.txt":
        return DATA


def wandb(query):
    project = {"id": "p", "internalId": "p", "name": "lab", "entity": {"name": "me"}}
    collection = {"__typename": "ArtifactSequence", "name": "corpus", "project": project}
    artifact = {
        **dict.fromkeys(["description", "metadata", "historyStep", "commitHash", "updatedAt"]),
        **dict(__typename="Artifact", id="a", artifactSequence=collection, versionIndex=0, tags=[]),
        **dict(artifactType={"name": "dataset"}, ttlDurationSeconds=-1, ttlIsInherited=True, digest="d"),
        **dict(state="COMMITTED", size=len(DATA), fileCount=1, createdAt=DATE, aliases=[]),
        "currentManifest": {"file": {"directUrl": f"{URL}/files/manifest"}},
    }
    files = {
        "pageInfo": {"__typename": "PageInfo", "endCursor": None, "hasNextPage": False},
        "edges": [{"node": {"__typename": "File", "name": "data.txt", "directUrl": f"{URL}/files/data"}}],
    }
    membership = {
        **dict(__typename="ArtifactCollectionMembership", id="m", versionIndex=0, createdAt=DATE, aliases=[]),
        **dict(artifactCollection=collection, artifact=artifact, files=files),
    }
    file = dict(id="f", name="data.txt", url=f"{URL}/files/data", sizeBytes=len(DATA), md5=MD5)
    run = dict(id="r", name="earlier", state="finished", config="{}", summaryMetrics="{}", systemMetrics="{}")
    run.update(fileCount=1, files={**files, "edges": [{"node": file, "cursor": "c"}]})
    project = {
        "run": run,
        "artifact": artifact,
        "artifactCollectionMembership": membership,
        "artifactCollection": {**collection, "artifactMembership": membership},
    }
    if "mutation" not in query:
        viewer = {"id": "u", "entity": "me", "username": "me", "flags": "{}", "teams": {"edges": []}}
        return {
            "data": {
                "viewer": viewer,
                "serverInfo": {"features": []},
                "project": project,
                "artifact": artifact,
            }
        }


def clearml(action, body):
    claims = json.dumps({"exp": time.time() + 9e4, "api_version": "2.23"}).encode()
    token = b".".join(
        base64.urlsafe_b64encode(part).rstrip(b"=") for part in (b'{"alg":"HS256"}', claims, b"x")
    )
    artifacts = [
        dict(key=key, type="file", mode="output", uri=f"{URL}/files/{name}") for key, name in FILES_OF_DATASET
    ]
    dataset = {
        **dict(
            id=DATASET, name="corpus", type="data_processing", status="completed", system_tags=["dataset"]
        ),
        **dict(
            execution={"artifacts": artifacts}, output={}, runtime={"version": "1.0.0"}, project="p", tags=[]
        ),
    }
    replies = {
        "auth.login": {"token": token.decode()},
        "tasks.get_by_id": {"task": dataset},
        "tasks.get_all": {"tasks": [dataset] if DATASET in str(body.get("id")) else []},
        "projects.get_all": {"projects": []},
        "projects.get_by_id": {"project": {"id": "p", "name": "lab/.datasets/corpus"}},
        "models.get_all": {"models": []},
        "users.get_vaults": {"vaults": []},
    }
    if action in replies:
        return {"meta": {"result_code": 200}, "data": replies[action]}


def comet(path):
    artifact = {
        "artifactName": "corpus",
        "artifactId": "a",
        "tags": [],
        "artifactType": "dataset",
        "workspaceName": "me",
    }
    version = dict(
        artifactVersion="1.0.0", artifactVersionId="v", metadata=None, alias=[], sizeInBytes=1, tags=[]
    )
    return {
        "/clientlib/isAlive/ver": {"version": "4.0.0"},
        "/api/rest/v2/artifacts/version": {"artifact": artifact, "experimentKey": "e", **version},
    }.get(path)


def trackio(path):
    manifest = [{"path": "data.txt", "digest": SHA256, "size": len(DATA)}]
    record = dict(name="corpus", type="dataset", version=0, version_id=1, aliases=[], manifest=manifest)
    record.update(manifest_digest=SHA256, size_bytes=len(DATA), description=None, metadata={})
    return {
        "/version": {"api_version": 1, "version": "0.47.1"},
        "/api/get_artifact_manifest": {"data": record},
        f"/artifact_blob/lab/{SHA256}": DATA,
    }.get(path)


def archive():
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as made:
        made.writestr("data.txt", DATA)
    return content.getvalue()


FILES_OF_DATASET = [("state", "state.json"), ("data", "data.zip")]
ENTRY = dict(
    relative_path="data.txt", hash=SHA256, parent_dataset_id=DATASET, size=len(DATA), artifact_name="data"
)
FILES = {
    "/files/data": DATA,
    "/files/data.zip": archive(),
    "/files/state.json": {"dataset_file_entries": [ENTRY], "dependency_graph": {DATASET: []}, "id": DATASET},
    "/files/manifest": {
        **dict(version=1, storagePolicy="wandb-storage-policy-v1", storagePolicyConfig={}),
        "contents": {"data.txt": {"digest": MD5, "size": len(DATA), "birthArtifactID": "a"}},
    },
}


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        path = self.path.partition("?")[0]
        content = self.rfile.read(int(self.headers.get("content-length", 0)))
        body = json.loads(content) if content.startswith(b"{") and b"}\n{" not in content else {}
        action = re.fullmatch(r"(?:/v[\d.]+)?/(\w+\.\w+)", path)
        gets = self.command in ("GET", "HEAD") and not action
        reply = (
            (gets and (hub(path) or comet(path) or FILES.get(path)))
            or trackio(path)
            or (path == "/graphql" and wandb(body["query"]))
            or (action and clearml(action[1], body))
        )
        reads = reply or gets or "/paths-info/" in path or path == "/echo" or (action and ".get_" in path)
        with open("requests", "a") as log:
            print("read" if reads else "write", path, body.get("query", "").split()[:2], file=log)
        reply = body if path == "/echo" else reply
        content = reply if isinstance(reply, bytes) else json.dumps(reply or {}).encode()
        self.send_response(200 if reply else 404)
        headers = {
            "Content-Length": len(content),
            "Content-Type": "application/json",
            "ETag": SHA256,
            "X-Repo-Commit": "1" * 40,
        }
        for name, value in (
            headers if reply else {"Content-Length": 2, "X-Error-Code": "RepoNotFound"}
        ).items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_GET

    def log_message(self, *args):
        pass


server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
URL = f"http://127.0.0.1:{server.server_port}"
Path("requests").touch()
Path("url").write_text(URL)
server.serve_forever()
