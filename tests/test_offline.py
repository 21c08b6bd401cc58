"""No test can download anything, or lean on corpora that a fresh clone lacks."""

import socket
import urllib.request

import pytest

from seqdeck.engine.storage import data_home


def test_a_request_never_reaches_its_server(monkeypatch):
    monkeypatch.delenv("no_proxy")  # so that our own server stands for one on the internet
    with socket.create_server(("127.0.0.1", 0)) as server:
        with pytest.raises(OSError):
            urllib.request.build_opener().open(f"http://127.0.0.1:{server.getsockname()[1]}", timeout=1)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_only_marked_tests_see_the_corpora():
    assert not any(data_home().iterdir())
