"""What training scripts do with each client. `jobs.py NAME` runs one of them. $URL is the mock's address."""

import json
import os
import subprocess
import sys
from pathlib import Path

URL = os.environ["URL"]


def assert_stored(folder):
    assert Path(folder, "data.txt").read_text() == "stored data"


def checkpoint():
    Path("out").mkdir(exist_ok=True)
    Path("out/model.safetensors").write_bytes(bytes(1 << 24))
    Path("out/README.md").write_text("---\nlicense: mit\n---\n")
    return "out/model.safetensors"


def hub():
    import huggingface_hub as hub

    assert_stored(Path(hub.hf_hub_download("me/base", "data.txt")).parent)
    weights = checkpoint()
    repo = hub.create_repo("tuned", private=True).repo_id
    assert repo == "me/tuned"
    assert hub.upload_file(path_or_fileobj=weights, path_in_repo="w.bin", repo_id="me/base").oid
    assert hub.upload_folder(folder_path="out", repo_id=repo, delete_patterns="*.bin").oid
    assert hub.upload_file(path_or_fileobj=b"", path_in_repo="a", repo_id=repo, create_pr=True).pr_url
    hub.upload_folder(folder_path="out", repo_id=repo, create_pr=True, run_as_future=True).result()
    hub.create_branch(repo, branch="step-1")
    hub.create_tag(repo, tag="v1")
    hub.update_repo_settings(repo, private=False)
    hub.ModelCard("---\nlicense: mit\n---\n").push_to_hub(repo)
    assert hub.repo_exists(repo) and hub.list_repo_files(repo) == []
    assert not hub.repo_exists("me/other")
    with hub.HfFileSystem().open(f"{repo}/notes.txt", "w") as file:
        file.write("notes")
    hub.CommitScheduler(repo_id=repo, folder_path="out").trigger().result()
    hub.create_bucket("me/scratch")
    hub.batch_bucket_files("me/scratch", add=[(weights, "w.bin")])
    hub.delete_file("data.txt", "me/base")
    hub.delete_repo("me/base")
    command = Path(sys.executable).with_name("hf")
    subprocess.run([command, "upload", "me/from-the-shell", "out"], check=True)


def xet():
    import hf_xet

    hf_xet.XetSession().new_upload_commit(token_refresh_url=f"{URL}/token")


def own_requests():
    import huggingface_hub as hub
    import requests

    assert requests.post(f"{URL}/api/repos/create", json={"name": "a", "organization": "me"}).ok
    assert requests.post(f"{URL}/echo", json={"a": 1}).json() == {"a": 1}
    assert "inputs" in hub.InferenceClient(f"{URL}/echo").text_generation("a", details=True)


def train_and_push(transformers, **options):
    data = [{"input_ids": [1, 2, 3], "labels": [1, 2, 3]}] * 4
    config = transformers.GPT2Config(n_layer=1, n_embd=8, n_head=1, vocab_size=8)
    model = transformers.GPT2LMHeadModel(config)
    arguments = transformers.TrainingArguments(
        "tuned", push_to_hub=True, max_steps=2, save_steps=1, **options
    )
    trainer = transformers.Trainer(model, arguments, train_dataset=data)
    trainer.train()
    trainer.push_to_hub()
    model.push_to_hub("me/final")


def trainer():
    import datasets
    import transformers

    datasets.Dataset.from_dict({"text": ["a", "b"]}).push_to_hub("me/texts")
    train_and_push(transformers)


def wandb():
    import wandb

    run = wandb.init(project="lab", config={"rate": 1}, mode="online")
    assert wandb.config.rate == 1
    corpus = run.use_artifact("corpus:latest")
    assert_stored(corpus.download())
    assert_stored(wandb.use_artifact("me/lab/corpus:v0", type="dataset").download("again"))
    assert wandb.restore("data.txt", run_path="me/lab/earlier").read() == "stored data"
    run.log({"loss": 1})
    Path(run.dir, "notes.txt").write_text("notes")
    model = wandb.Artifact("model", "model")
    model.add_file(checkpoint())
    run.log_artifact(model).wait()
    model.wait()
    run.link_artifact(model, "registry/models")
    run.finish()
    model.save()
    stored = wandb.Api().artifact("me/lab/corpus:v0")
    stored.delete(delete_aliases=True)


def loggers():
    """The trackers as Lightning and Transformers drive them."""
    sys.path.append(os.environ["CLIENTS"])
    import lightning
    import transformers
    from lightning.pytorch.demos.boring_classes import BoringModel
    from lightning.pytorch.loggers import CometLogger, MLFlowLogger, WandbLogger

    loggers = [WandbLogger(log_model="all"), CometLogger(), MLFlowLogger(log_model=True)]
    lightning.Trainer(logger=loggers, max_epochs=1, limit_train_batches=2, accelerator="cpu").fit(
        BoringModel()
    )
    os.environ.update(WANDB_LOG_MODEL="end", HF_MLFLOW_LOG_ARTIFACTS="1", CLEARML_LOG_MODEL="TRUE")
    trackers = ["wandb", "mlflow", "comet_ml", "clearml", "dvclive", "trackio"]
    train_and_push(transformers, report_to=trackers, trackio_space_id="me/board")


def log_mlflow_model(mlflow, factor):
    class Model(mlflow.pyfunc.PythonModel):
        def predict(self, context, model_input, params=None):
            return [factor * number for number in model_input]

    return mlflow.pyfunc.log_model(
        name="model", python_model=Model(), registered_model_name="scaler", pip_requirements=[]
    )


def fill_mlflow():
    import mlflow

    mlflow.set_experiment("lab")
    with mlflow.start_run() as run:
        mlflow.log_text("stored data", "data.txt")
        log_mlflow_model(mlflow, 2)
    mlflow.MlflowClient().set_registered_model_alias("scaler", "best", "1")
    print(run.info.run_id)


def mlflow():
    import mlflow

    mlflow.set_tracking_uri(os.environ["SERVER"])
    stored = os.environ["STORED_RUN"]
    assert_stored(mlflow.artifacts.download_artifacts(run_id=stored, dst_path="fetched"))
    for experiment in ("lab", "new"):
        mlflow.set_experiment(experiment)
        with mlflow.start_run() as run:
            mlflow.log_params({"rate": 1})
            mlflow.log_metric("loss", 1, synchronous=False).wait()
            mlflow.log_artifact(checkpoint())
            logged = log_mlflow_model(mlflow, 3)
            with mlflow.start_run(nested=True), mlflow.start_span("step"):
                mlflow.set_tag("fold", 1)
        assert mlflow.get_run(run.info.run_id).data.metrics == {"loss": 1}
        assert mlflow.pyfunc.load_model(logged.model_uri).predict([1]) == [3]
        mlflow.register_model(f"runs:/{run.info.run_id}/model", "other")
        assert run.info.run_id in set(mlflow.search_runs().run_id)
    client = mlflow.MlflowClient()
    client.set_registered_model_alias("scaler", "best", logged.registered_model_version)
    assert mlflow.pyfunc.load_model("models:/scaler@best").predict([1]) == [2]
    mlflow.set_experiment("lab")
    with mlflow.start_run(stored):
        mlflow.log_metric("loss", 2)
        mlflow.log_text("overwritten", "data.txt")
    client.delete_run(stored)


def comet():
    import comet_ml

    for make in (comet_ml.Experiment, comet_ml.start, lambda: comet_ml.start(online=True)):
        experiment = make()
        experiment.log_metric("loss", 1)
        experiment.log_model("model", checkpoint())
        experiment.log_artifact(comet_ml.Artifact("model", "model"))
        assert str(experiment.get_artifact("me/corpus:latest").version) == "1.0.0"
        experiment.end()
    comet_ml.ExistingExperiment(previous_experiment="e" * 32).log_metric("loss", 1)
    comet_ml.APIExperiment(workspace="me", project_name="lab").log_metric("loss", 1)


def clearml_task():
    import clearml

    task = clearml.Task.init("lab", "training", output_uri=True)
    assert task.connect({"rate": 1}) == {"rate": 1}
    assert task.get_parameters()["General/rate"] == "1"
    task.get_logger().report_scalar("loss", "train", 1, 0)
    task.upload_artifact("weights", checkpoint(), wait_on_upload=True)
    return task


def clearml():
    import clearml

    task = clearml_task()
    clearml.OutputModel(task).update_weights(checkpoint())
    assert_stored(clearml.Dataset.get("d" * 32, alias="corpus").get_local_copy())
    made = clearml.Dataset.create("features", "lab")
    made.add_files(checkpoint())
    made.upload()
    made.finalize()
    clearml.Task.get_task("d" * 32).add_tags("used")
    task.close()


def dvclive():
    import dvclive

    for command in ("git init -q", "dvc init -q", "git commit -qm start", "git init -q --bare ../remote"):
        subprocess.run(command.split(), check=True)
    subprocess.run("git remote add origin ../remote && dvc config exp.auto_push true", shell=True, check=True)
    with dvclive.Live() as live:
        live.log_metric("loss", 1)
        live.next_step()
    assert json.loads(Path("dvclive/metrics.json").read_text())["loss"] == 1
    assert not subprocess.check_output(["git", "-C", "../remote", "for-each-ref"])


def trackio():
    import trackio

    for place in ({"space_id": "me/board"}, {}, {"server_url": f"{URL}?write_token=made-up"}):
        trackio.init("lab", webhook_url=f"{URL}/hook", **place)
        trackio.log({"loss": 1})
        trackio.alert("done")
        if "space_id" not in place:
            assert_stored(trackio.use_artifact("corpus").download())
        trackio.finish()
    assert trackio.sync("lab", "me/board") == "me/board"


globals()[sys.argv[1]]()
print("finished")
