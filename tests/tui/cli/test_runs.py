"""Runs as processes of their own: `train`, `watch`, `stop`, `resume`, `rm` and `runs`."""

import json
import os
import resource
import socket
import subprocess
import sys
import termios
from pathlib import Path

import pytest
import torch

from tests.support.commands import SEQDECK, installed, seqdeck
from tests.support.terminal import CTRL_C, Terminal
from tests.support.training import look, sets, tiny, train, until, weights
from tests.tools.kills import survive


def states():
    return {record["name"]: record["state"] for record in seqdeck("runs", "--json").records}


def test_a_run_from_start_to_deletion():
    words = tiny("reverse", "--name", "mine", "--minutes", 5, *sets(validations=300))
    assert seqdeck("train", *words, "--detach")[:2] == (0, "mine\n")
    assert states() == {"mine": "running"}
    for refused in (["train", *words], ["train", *words, "--overwrite"], ["resume", "mine"], ["rm", "mine"]):
        result = seqdeck(*refused)
        assert result.status == 1 and "is training" in result.err
    until(lambda: look("mine").exported())
    assert "mine at step" in seqdeck("reverse", "cat", "--model", "mine").err

    assert seqdeck("stop", "mine").status == 0
    assert states() == {"mine": "stopped"}
    assert "Choose another name, add --overwrite, or resume it" in seqdeck("train", *words).err
    total = look("mine").history.step + 5
    assert "greater" in seqdeck("resume", "mine", "--steps", 1).err
    assert seqdeck("resume", "mine", "--steps", total).status == 0
    assert (states(), look("mine").history.step) == ({"mine": "finished"}, total)
    assert "has finished" in seqdeck("resume", "mine").err
    watched = seqdeck("watch", "mine")
    assert watched.out == "" and all(word in watched.err for word in ("Read 4 examples", "target", "mine finished"))

    assert seqdeck("rm", "mine").status == 0
    assert states() == {}


def test_of_two_launches_at_once_one_is_refused():
    words = [SEQDECK, "train", *tiny("reverse", "--name", "same", "--minutes", 5, "--detach")]
    launches = [subprocess.Popen(words) for _ in range(2)]
    assert sorted(launch.wait() for launch in launches) == [0, 1]


def test_overwriting_with_data_that_cannot_be_read_loses_nothing():
    train(tiny("translate", "--steps", 2), name="mine")
    Path("bad.tsv").write_text("a\tb\tc\n")
    result = seqdeck("train", "translate", "--name", "mine", "--overwrite", "--data", "bad.tsv")
    assert result.status == 1 and "line 1: 3 columns" in result.err
    assert states() == {"mine": "finished"}


@pytest.mark.slow
def test_a_run_is_overwritten_only_once_its_successor_trains():
    train(tiny("reverse", "--steps", 2), name="mine")
    words = ["train", *tiny("reverse", "--name", "mine", "--overwrite", "--steps", 3)]
    assert seqdeck(*words).status == 0 and states() == {"mine": "finished"}
    assert seqdeck(*words, *sets(heads=5)).status == 2 and states() == {"mine": "finished"}
    failed = seqdeck(*words, *sets(learning_rate=1e38))
    assert failed.status == 1 and "is kept as mine.replaced-1" in failed.err
    assert "at step" in seqdeck("reverse", "cat", "--model", "mine.replaced-1").err


def test_a_run_whose_validation_loss_rises_says_so():
    train(tiny("translate", "--steps", 80, *sets(validations=10, dropout=0, label_smoothing=0, averaging=0)))
    assert "loss rose from" in seqdeck("watch", "run").err


@pytest.mark.slow
def test_killed_runs_resume_to_the_same_weights():
    assert len(list(survive(kills=3, seed=1))) == 3


@pytest.mark.slow
def test_a_full_disk_ends_the_run_and_spares_its_checkpoint():
    run = train(tiny("reverse", "--steps", 400), stop_at=5)
    before = run.last.read_bytes()

    def fill():
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(before) - 1000, len(before) - 1000))

    result = installed("resume", run.name, preexec_fn=fill)
    assert result.status == 1 and "Cannot write" in result.err
    assert run.last.read_bytes() == before
    assert states() == {"run": "failed"}
    assert seqdeck("reverse", "cat", "--model", "run").status == 0


def test_a_run_on_another_host_lives_while_its_heart_beats():
    run = train(tiny("reverse"), stop_at=1)
    events = run.folder / "events.jsonl"
    events.write_text("".join(events.read_text().splitlines(keepends=True)[:-1]))
    (run.folder / "heartbeat").write_text(f"not-{socket.gethostname()}")
    assert states() == {"run": "running"}
    assert seqdeck("rm", "run").status == 1
    os.utime(run.folder / "heartbeat", (0, 0))
    assert states() == {"run": "failed"}


def test_a_damaged_or_newer_run_is_named_and_hides_no_other():
    damaged, newer, _ = (train(tiny("tag", "--steps", 1), name=name) for name in ("damaged", "newer", "sound"))
    (damaged.folder / "run.json").write_text("{")
    spec = newer.folder / "run.json"
    spec.write_text(json.dumps(json.loads(spec.read_text()) | {"format": 99}))
    result = seqdeck("runs")
    assert "sound" in result.out and "Skipped damaged" in result.err and "Upgrade seqdeck" in result.err
    assert seqdeck("resume", "newer", "--steps", 5).status == 1
    assert seqdeck("rm", "damaged").status == 0


def test_ctrl_c_saves_and_restores_the_terminal():
    with Terminal("train", *tiny("reverse", "--name", "mine", "--minutes", 5)) as terminal:
        terminal.see("tokens/s")
        terminal.press(CTRL_C)
        terminal.see("seqdeck resume mine")
        assert termios.tcgetattr(terminal.process.child_fd)[3] & termios.ECHO
        assert terminal.status() == 130
    assert terminal.received.rindex(b"\x1b[?25h") > terminal.received.rindex(b"\x1b[?25l")  # the cursor shows
    assert states() == {"mine": "stopped"} and look("mine").last.exists()


@pytest.mark.slow
def test_a_lost_terminal_leaves_the_run_training():
    with Terminal("train", *tiny("reverse", "--name", "mine", "--minutes", 5)) as terminal:
        terminal.see("tokens/s")
        terminal.process.ptyproc.fileobj.close()
        until(lambda: not terminal.process.isalive())
    step = look("mine").history.step
    until(lambda: look("mine").history.step > step)
    assert states() == {"mine": "running"}


@pytest.mark.skipif(sys.platform != "linux", reason="names Linux's loopback interface")
@pytest.mark.slow
def test_two_processes_under_torchrun_learn_what_one_does():
    settings = sets(dropout=0, optimizer="sgd", learning_rate=0.1, batch_tokens=60)
    words = tiny("translate", "--steps", 12, "--device", "cpu", *settings)
    alone = train(words, name="alone")
    with socket.socket() as spare:
        spare.bind(("127.0.0.1", 0))
        port = spare.getsockname()[1]
    torchrun = [str(Path(SEQDECK).with_name("torchrun")), "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    command = [*torchrun, f"--master-port={port}", "--no-python", SEQDECK, "train", *words, "--name", "group"]
    done = subprocess.run(command, env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"}, capture_output=True, timeout=300)
    assert done.returncode == 0, done.stderr.decode()
    group = look("group")
    assert states() == {"alone": "finished", "group": "finished"} and "2 processes" in group.history.began.hardware
    assert group.history.validations[-1].loss < group.history.validations[0].loss - 0.1
    tolerance = 5e-3 if group.history.began.precision == "bf16" else 1e-5
    torch.testing.assert_close(weights(group), weights(alone), atol=tolerance, rtol=0)


@pytest.mark.slow
def test_a_run_is_private_and_its_export_is_as_open_as_the_umask(home):
    assert installed("train", *tiny("reverse", "--name", "mine", "--steps", 2), umask=0o022).status == 0
    assert [path for path in (home, *home.rglob("*")) if path.stat().st_mode & 0o077] == []
    before = os.umask(0o022)
    try:
        assert "The tokenizer holds single characters." in seqdeck("export", "mine", "--out", "new").err
    finally:
        os.umask(before)
    assert {path.stat().st_mode & 0o777 for path in (Path("new"), *Path("new").iterdir())} == {0o755, 0o644}
