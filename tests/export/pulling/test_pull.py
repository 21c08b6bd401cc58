"""`pull`, `models` and `rm`, on folders and on a hub of our own."""

import hashlib
import json
import pickle
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
import transformers
from huggingface_hub import constants
from safetensors.torch import load_file, save_file

import seqdeck as api
from seqdeck.export.graphs import parity
from seqdeck.export.pulling import converting
from tests.support.commands import seqdeck
from tests.support.models import ask
from tests.support.pretrained import save_random

COMMIT = "c0ffee" * 6 + "abcd"


def left(home):
    return sorted(path.name for path in (home / "models").iterdir() if path.name != ".lock")


@pytest.fixture
def folder(made, tmp_path):
    """A model's folder that may be changed."""
    return shutil.copytree(made("llama")[0], tmp_path / "mine")


def configure(folder, **changes):
    (folder / "config.json").write_text(json.dumps(json.loads((folder / "config.json").read_text()) | changes))


@pytest.fixture
def hub(folder, tmp_path, monkeypatch, in_this_process):
    """Serves that folder as org/mine, and as org/gated to nobody. Gives the list of the files that were fetched."""
    fetched = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, headers, body = 200, {"X-Repo-Commit": COMMIT}, b""
            if "/org/mine" not in self.path and "/org/gated" not in self.path:
                status, headers = 404, {"X-Error-Code": "RepoNotFound"}
            elif self.path.startswith("/api/"):
                files = [{"rfilename": path.name, "size": path.stat().st_size} for path in folder.iterdir()]
                card = {"license": "mit \x1b[2J*"}
                body = json.dumps({"id": "org/mine", "sha": COMMIT, "siblings": files, "cardData": card}).encode()
            elif "/org/gated" in self.path:
                status, headers = 403, {"X-Error-Code": "GatedRepo"}
            else:
                body = (folder / Path(self.path).name).read_bytes()
                headers["ETag"] = hashlib.sha1(body).hexdigest()
                fetched.extend([Path(self.path).name] if self.command == "GET" else [])
            self.send_response(status)
            for name, value in {**headers, "Content-Length": len(body)}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body if self.command == "GET" else b"")

        do_HEAD = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(
            constants, "HUGGINGFACE_CO_URL_TEMPLATE", address + "/{repo_id}/resolve/{revision}/{filename}"
        )
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        yield fetched
        server.shutdown()


def test_a_hub_name_is_pulled_on_first_use_listed_and_removed(hub, made, home):
    first = seqdeck("continue", "--model", "hf:org/mine", "two\nlines", "--max-tokens", 4, "--json")
    assert first.records[0]["output"] == ask(made("llama")[2], "two\nlines", max_tokens=4).output
    assert "Licence: mit" in first.err and "\x1b" not in first.err and "mine · CPU · greedy" in first.err
    card = (home / "models/mine/README.md").read_text()
    assert COMMIT in card and "\x1b" not in card
    hub.clear()
    assert "Pulled" not in seqdeck("continue", "--model", "hf:org/mine", "a", "--max-tokens", 1).err
    assert "mine is up to date" in seqdeck("pull", "hf:org/mine").err and not hub
    [listed] = [one for one in seqdeck("models", "--json").records if one["kind"] == "pulled"]
    assert (listed["name"], listed["commit"], listed["chat"]) == ("mine", COMMIT, True)
    assert "names a pulled model" in seqdeck("train", "reverse", "--name", "mine").err
    assert seqdeck("rm", "hf:org/mine").status == 0 and left(home) == []


@pytest.mark.parametrize(
    ("words", "changes", "cause"),
    [
        (["pull", "hf:org/other"], {}, "The hub has no hf:org/other"),
        (["pull", "hf:org/gated"], {}, "is gated"),
        (["pull", "hf:org/../x"], {}, "not a name on the hub"),
        (["pull", "org/mine"], {}, "write hf:org/mine"),
        (["pull", "hf:org/mine", "--name", "../up"], {}, "cannot name a model"),
        (["pull", "hf:org/mine", "--name", "tag"], {}, "There is a model or a run tag already"),
        (["pull", "hf:org/mine", "--prefix", "a"], {}, "for an encoder-decoder"),
        (["tag", "--model", "hf:org/mine", "a"], {}, "a model for `seqdeck continue`"),
        (["pull", "hf:org/mine"], {"model_type": "ours", "auto_map": {"AutoModel": "a.B"}}, "never runs"),
        (["pull", "hf:org/mine"], {"model_type": "ours"}, "does not know the architecture 'ours'"),
        (["pull", "hf:org/mine"], {"architectures": ["LlamaForSequenceClassification"]}, "seqdeck opens causal"),
        (["pull", "hf:org/mine"], {"model_type": "mamba", "architectures": ["MambaForCausalLM"]}, "keeps a state"),
        (["pull", "hf:org/mine"], {"model_type": "mixtral", "architectures": None}, "mixture of experts"),
        (["pull", "hf:org/mine"], {"quantization_config": {"bits": 4}}, "quantized already"),
        (["pull", "hf:org/mine"], {"intermediate_size": 10**11}, "GB of memory"),
    ],
)
def test_what_cannot_be_served_is_refused_before_its_weights_are_fetched(hub, folder, home, words, changes, cause):
    configure(folder, **changes)
    result = seqdeck(*words)
    assert result.status and cause in result.err, result.err
    assert "model.safetensors" not in hub and not list(home.glob("models/*/"))


def test_a_full_disk_is_found_before_the_download(hub, monkeypatch):
    monkeypatch.setattr(converting.shutil, "disk_usage", lambda _: SimpleNamespace(free=1000))
    assert "GB are free" in seqdeck("pull", "hf:org/mine").err and "model.safetensors" not in hub


def test_a_failed_check_leaves_the_model_that_was_there(hub, home, monkeypatch):
    api.pull("hf:org/mine")
    monkeypatch.setattr(parity, "TOLERANCE", 0)
    with pytest.raises(api.SeqdeckError, match="disagree"):
        api.pull("hf:org/mine", precision="fp16")
    assert left(home) == ["mine"] and api.models()[4].precision == "fp32"


class _Touches:
    def __reduce__(self):
        return Path.touch, (Path("touched"),)


def test_a_bin_file_is_read_only_as_weights(folder, in_this_process):
    weights = load_file(folder / "model.safetensors")
    (folder / "model.safetensors").rename(folder / "aside")
    (folder / "pytorch_model.bin").write_bytes(pickle.dumps(_Touches(), protocol=2))
    assert "holds more than weights" in seqdeck("pull", folder).err and not Path("touched").exists()
    torch.save(weights, folder / "pytorch_model.bin")
    assert seqdeck("pull", folder).status == 0
    assert "There is a model or a run mine already" in seqdeck("pull", folder).err


def test_missing_weights_and_tokenizers_are_named(folder, in_this_process):
    save_file(dict(list(load_file(folder / "model.safetensors").items())[1:]), folder / "model.safetensors")
    assert "lack 1 of its weights" in seqdeck("pull", folder).err
    for path in folder.glob("tokenizer*"):
        path.unlink()
    assert "tokenizer" in seqdeck("pull", folder).err


@pytest.mark.models
def test_a_model_of_many_languages_asks_for_two_which_the_manifest_keeps(tmp_path, in_this_process, home):
    source = save_random("m2m_100", tmp_path / "many")
    assert "--source-language" in seqdeck("pull", source).err
    assert "no language 'xx'" in seqdeck("pull", source, "--source-language", "xx", "--target-language", "en").err
    assert seqdeck("pull", source, "--source-language", "de", "--target-language", "en").status == 0
    assert json.loads((home / "models/many/manifest.json").read_text())["text"]["language_tokens"] == [
        "__de__",
        "__en__",
    ]


def test_what_a_model_writes_is_kept_and_a_line_stays_a_line(here):
    name = here("llama")
    flags = "--model", name, "--min-tokens", 60, "--max-tokens", 60, "--temperature", 9, "--seed", 1
    outputs = [one["output"] for one in seqdeck("continue", *flags, "--json", stdin="a\n" * 12).records]
    assert {"\n", "\r", "\x1b"} <= set("".join(outputs))
    assert seqdeck("continue", *flags, stdin="a\n" * 12).lines == [
        output.replace("\n", r"\n").replace("\r", r"\r") for output in outputs
    ]


@pytest.mark.models
def test_a_pull_and_an_answer_load_neither_torch_nor_transformers_here(made):
    script = (
        f"import sys, seqdeck; seqdeck.pull({str(made('llama')[0])!r}); seqdeck.load('llama').chat()('a');"
        "print({'torch', 'transformers'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "set()\n"


@pytest.mark.models
def test_a_bare_encoder_is_only_for_fine_tuning(tmp_path, in_this_process):
    source = save_random("bert", tmp_path / "bare", head=transformers.AutoModelForMaskedLM)
    assert "no tags yet" in seqdeck("pull", source).err
    assert "seqdeck train tag --from bare" in seqdeck("tag", "--model", "bare", "a").err
