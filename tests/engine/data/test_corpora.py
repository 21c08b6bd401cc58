import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from seqdeck.engine.data.download import Remote, fetch, remotes
from seqdeck.engine.errors import SeqdeckError
from seqdeck.engine.tasks import TASKS

CONTENT = bytes(range(256)) * 2000
CORPORA = {corpus.name: corpus for task in TASKS.values() for corpus in task.corpora}


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("SEQDECK_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (tmp_path / "file").write_bytes(CONTENT)
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as served:
        threading.Thread(target=served.serve_forever, args=[0.01], daemon=True).start()
        yield served
        served.shutdown()


def remote(server, content=CONTENT):
    url = f"http://127.0.0.1:{server.server_port}/file"
    return Remote("corpus/file", url, len(content), (hashlib.sha256(content).hexdigest(),))


def test_a_file_is_downloaded_once_with_progress(server):
    file, shares = remote(server), []
    fetch([file], shares.append)
    assert file.path.read_bytes() == CONTENT
    assert len(shares) > 3 and shares == sorted(shares) and shares[-1] == 1
    server.shutdown()
    fetch([file], pytest.fail)


def test_a_download_with_the_wrong_checksum_is_not_kept(server):
    file = remote(server, b"other")
    with pytest.raises(SeqdeckError, match="wrong checksum"):
        fetch([file], lambda share: None)
    assert list(file.path.parent.iterdir()) == []


def test_a_damaged_copy_is_named(server):
    file = remote(server)
    file.path.parent.mkdir(parents=True)
    file.path.write_bytes(CONTENT[:-1])
    with pytest.raises(SeqdeckError, match="corpus/file has the wrong checksum"):
        fetch([file], pytest.fail)


def test_with_no_network_the_error_says_what_to_put_where(server):
    file = remote(server)
    server.shutdown()
    server.server_close()
    with pytest.raises(SeqdeckError) as raised:
        fetch([file], pytest.fail)
    assert f"{file.url}\n    and put it at {file.path}" in str(raised.value)


def test_every_corpus_but_the_generated_ones_has_files_with_checksums():
    assert [name for name, corpus in CORPORA.items() if not remotes(*corpus.files)] == ["strings", "long-strings"]


@pytest.mark.parametrize(
    ("name", "tested"),
    [("strings", None)]
    + [
        pytest.param(*case, marks=pytest.mark.corpora)
        for case in [("wordnet", None), ("multi30k", 1000), ("mixed", None), ("arxiv", 1000)]
    ],
)
def test_nothing_held_out_is_trained_on(name, tested):
    splits = CORPORA[name].load()
    trained = {example.source for example in CORPORA[name].derive(splits)}
    assert splits.valid and splits.test and tested in (None, len(splits.test))
    assert not any(example.source in trained for example in splits.valid + splits.test)


@pytest.mark.corpora
def test_the_treebanks_have_their_customary_splits():
    brown, ewt = CORPORA["brown"].load(), CORPORA["ewt"].load()
    assert [len(part) for part in (brown.train, brown.valid, brown.test)] == [34_404, 11_468, 11_468]
    assert sum(len(example.source.split(" ")) for example in brown.test) == 231_927
    assert [len(part) for part in (ewt.train, ewt.valid, ewt.test)] == [12_544, 2001, 2077]
