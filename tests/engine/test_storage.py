"""Files appear whole or not at all, and the home is private."""

import errno
import os
import signal
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from seqdeck.engine import storage
from seqdeck.engine.errors import SeqdeckError
from seqdeck.engine.runs import pins
from seqdeck.engine.storage import appearing, write_bytes
from seqdeck.tui.chat.input_history import InputHistory


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def mode(path):
    return stat.S_IMODE(Path(path).stat().st_mode)


def names(folder="."):
    return sorted(path.name for path in Path(folder).iterdir())


def python(code, **how):
    start = "import os, signal; from pathlib import Path; from seqdeck.engine.storage import *\n"
    return subprocess.run([sys.executable, "-c", start + code], **how).returncode


def test_a_new_file_gets_the_umasks_mode_and_an_old_one_keeps_its_own():
    write_bytes(path := Path("n" * 255), b"first")
    assert mode(path) == 0o644
    path.chmod(0o640)
    write_bytes(path, b"second")
    assert (path.read_bytes(), mode(path), names()) == (b"second", 0o640, [path.name])


def test_a_link_is_written_through():
    Path("link").symlink_to("real")
    for content in (b"new", b"again"):
        write_bytes(Path("link"), content)
        assert Path("link").is_symlink() and Path("real").read_bytes() == content


@pytest.mark.parametrize("hard_links", [True, False])
def test_without_overwrite_a_file_is_made_once(hard_links, monkeypatch):
    def unsupported(*_):
        raise OSError(errno.EPERM, "Operation not permitted")

    if not hard_links:
        monkeypatch.setattr(Path, "hardlink_to", unsupported)
    write_bytes(Path("one"), b"first", overwrite=False)
    with pytest.raises(SeqdeckError, match="one exists already"):
        write_bytes(Path("one"), b"second", overwrite=False)
    assert (Path("one").read_bytes(), names()) == (b"first", ["one"])


def test_a_pipe_is_written_to_and_stays_a_pipe():
    os.mkfifo(pipe := Path("pipe"))
    with ThreadPoolExecutor(1) as pool:
        read = pool.submit(pipe.read_bytes)
        write_bytes(pipe, b"rows", overwrite=False)
    assert read.result() == b"rows" and pipe.is_fifo()


def test_standard_output_keeps_its_order_and_what_its_file_held():
    Path("log").write_text("old\n")
    with Path("log").open("a") as log:
        python("print('a'); write_bytes(Path('/dev/stdout'), b'b\\n', overwrite=False); print('c')", stdout=log)
    assert Path("log").read_text() == "old\na\nb\nc\n"


@pytest.mark.parametrize("name", ["old", "new"])
def test_a_full_disk_changes_nothing(name, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    Path("old").write_text("kept")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(SeqdeckError, match=f"Cannot write {name}: No space"):
        write_bytes(Path(name), b"lost")
    assert (names(), Path("old").read_text()) == (["old"], "kept")


@pytest.mark.parametrize("out", ["empty", ".", "link"])
def test_an_empty_folder_is_filled_and_stays_itself(out, monkeypatch):
    (folder := Path("empty").absolute()).mkdir(0o700)
    Path("link").symlink_to(folder)
    before = folder.stat()
    if out == ".":
        monkeypatch.chdir(folder)
    with appearing(Path(out)) as draft:
        (draft / "weights").write_text("all")
    assert names(out) == ["weights"] and os.path.samestat(before, folder.stat()) and mode(folder) == 0o700


@pytest.mark.parametrize("out", ["empty", "new/deep"])
@pytest.mark.parametrize("end", [signal.SIGTERM, signal.SIGHUP, signal.SIGINT])
def test_a_signal_leaves_nothing_of_a_folder(out, end):
    Path("empty").mkdir()
    code = f"with appearing(Path({out!r})) as draft: write_bytes(draft / 'weights', b'x'); signal.raise_signal({end})"
    usual = "signal.signal(signal.SIGHUP, signal.SIG_DFL); signal.signal(signal.SIGINT, signal.default_int_handler)\n"
    assert python(usual + code, stderr=subprocess.DEVNULL) == -end
    assert (names(), names("empty")) == (["empty"], [])


def test_what_a_killed_export_left_does_not_block_the_next():
    Path("out").mkdir()
    python("with appearing(Path('out')): signal.raise_signal(signal.SIGKILL)")
    with appearing(Path("out")) as draft:
        (draft / "weights").touch()
    assert names("out") == ["weights"]


def test_pins_and_history_are_private_from_the_start(home):
    pins.write("tag", ["a secret"])
    InputHistory().add("another")
    assert {mode(path) for path in (home, *home.rglob("*"))} == {0o700, 0o600}


def test_a_stored_home_is_closed_but_not_what_it_links_to(home):
    (home / "runs/old").mkdir(parents=True)
    (home / "runs/old/valid.json").touch()
    Path("mine").touch()
    (home / "runs/old/link").symlink_to(Path("mine").absolute())
    storage.home()
    assert [mode(home / name) for name in ("", "runs/old", "runs/old/valid.json")] == [0o700, 0o700, 0o600]
    assert mode("mine") == 0o644


def test_a_home_that_is_also_the_users_folder_keeps_its_mode(home):
    (home / "runs").mkdir(parents=True)
    (home / "thesis.tex").touch()
    storage.home()
    assert [mode(home / name) for name in ("", "thesis.tex", "runs")] == [0o755, 0o644, 0o700]
