"""Downloads from a server of the test's own, which fails as it is told to."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from seqdeck.engine.data import download
from seqdeck.engine.data.download import Remote, fetch
from seqdeck.engine.errors import SeqdeckError

CONTENT = bytes(range(251)) * 1000
PIECE = 1 << 16


class Handler(BaseHTTPRequestHandler):
    """Each request meets the next fault: a status and its Retry-After, `drop`, `cut`, or `whole` to ignore a range."""

    def do_GET(self):
        fault = self.server.faults.pop(0) if self.server.faults else ""
        first = int(self.headers.get("Range", "bytes=0-")[6:-1])
        self.server.asked.append((self.path, first))
        if fault == "drop":
            return
        status, _, after = fault.partition(" ")
        first = 0 if fault == "whole" else first
        self.send_response(int(status) if status.isdigit() else 206 if first else 200)
        if after:
            self.send_header("Retry-After", after)
        body = b"" if status.isdigit() else CONTENT[first:]
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:PIECE] if fault == "cut" else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("SEQDECK_DATA", str(tmp_path / "data"))
    with HTTPServer(("127.0.0.1", 0), Handler) as served:
        served.faults, served.asked, served.waits = [], [], []
        monkeypatch.setattr(download._Meter, "wait", lambda _, seconds: served.waits.append(seconds))
        threading.Thread(target=served.serve_forever, args=[0.01], daemon=True).start()
        yield served
        served.shutdown()


def remote(server, name="a"):
    url = f"http://127.0.0.1:{server.server_port}/{name}"
    return Remote(f"corpus/{name}", url, len(CONTENT), (hashlib.sha256(CONTENT).hexdigest(),))


@pytest.mark.parametrize(
    ("faults", "waits", "offsets"),
    [
        (["503", "drop", "500"], [1, 2, 4], [0, 0, 0, 0]),
        (["429 30", "429 Wed, 21 Oct 2015 07:28:00 GMT", "429 soon"], [30, 2, 4], [0, 0, 0, 0]),
        (["cut", "cut"], [1, 1], [0, PIECE, 2 * PIECE]),
        (["cut", "whole"], [1], [0, PIECE]),
    ],
)
def test_it_backs_off_waits_as_it_is_told_and_goes_on_from_what_it_has(server, faults, waits, offsets):
    server.faults, file = list(faults), remote(server)
    fetch([file], lambda share: None)
    assert (server.waits, [first for _, first in server.asked]) == (waits, offsets)
    assert file.path.read_bytes() == CONTENT and list(file.path.parent.iterdir()) == [file.path]


@pytest.mark.parametrize(("faults", "why"), [(["503"] * 6, "503"), (["404"], "404"), (["429 86400"], "429")])
def test_when_it_gives_up_the_next_run_has_all_that_arrived(server, faults, why):
    server.faults, files = ["", "cut", *faults], [remote(server, "a"), remote(server, "b")]
    with pytest.raises(SeqdeckError, match=f"failed \\({why} ") as raised:
        fetch(files, lambda share: None)
    assert files[1].url in str(raised.value) and files[0].url not in str(raised.value) and not server.faults
    server.asked.clear()
    fetch(files, lambda share: None)
    assert server.asked == [("/b", PIECE)] and files[1].path.read_bytes() == CONTENT


def test_a_damaged_part_is_fetched_afresh(server):
    file = remote(server)
    file.path.parent.mkdir(parents=True)
    file.path.with_name(".a.part").write_bytes(b"damaged")
    fetch([file], lambda share: None)
    assert file.path.read_bytes() == CONTENT


def test_a_wait_keeps_reporting_so_that_a_run_can_be_stopped(monkeypatch):
    slept, shares = [], []
    monkeypatch.setattr(download.time, "sleep", slept.append)
    download._Meter(100, shares.append).wait(2.5)
    assert (slept, shares) == ([1, 1, 0.5], [0, 0, 0])
