"""Downloads, against a server on the loopback interface."""

import hashlib
import os
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tne_numba import InputError, datasets
from tne_numba.datasets import download

FILES = {
    "school_train.txt": b"1 2 0.125\n2 3 0.25\n1 3 0.375\n",
    "school_label.txt": b"1 0\n2 0\n3 1\n",
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        name = self.path.lstrip("/")
        self.server.asked.append(name)
        body, fault = FILES[name], self.server.faults.get(name)
        is_busy = fault == "busy" and self.server.asked.count(name) < 3
        self.send_response(404 if fault == "absent" else 503 if is_busy else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write({"cut off": body[:5], "corrupt": body[::-1]}.get(fault, body))

    def log_message(self, *args):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Serves a tiny "school" in place of every real address; the cache is `server.cache`."""
    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.asked, server.faults, server.cache = [], {}, tmp_path / "cache" / "school"
    server.url = f"http://127.0.0.1:{server.server_port}"
    rows = [
        f"school,{name},{hashlib.sha256(body).hexdigest()},{server.url}/{name}"
        for name, body in FILES.items()
    ]
    (tmp_path / "sources.csv").write_text("\n".join(["dataset,file,sha256,url", *rows]))
    monkeypatch.setattr(download, "SOURCES", tmp_path / "sources.csv")
    monkeypatch.setenv("TNE_DATA", str(server.cache.parent))
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def cached(server):
    return {path.name: path.read_bytes() for path in server.cache.iterdir()}


def test_each_file_is_downloaded_once_and_the_credit_is_shown(server, caplog):
    with caplog.at_level("INFO", "tne_numba"):
        school = datasets.load("school")
    assert len(school.events) == 3 and school.labels.nunique() == 2
    assert school.citation in caplog.text and school.licence in caplog.text
    datasets.load("school")
    assert server.asked == list(FILES) and cached(server) == FILES


def test_a_full_cache_needs_no_pooch_and_is_not_written_to(server, monkeypatch):
    paths = datasets.fetch("school")
    before = [path.stat().st_mtime_ns for path in [server.cache, *paths]]
    monkeypatch.setitem(sys.modules, "pooch", None)
    assert len(datasets.load("school").events) == 3
    assert before == [path.stat().st_mtime_ns for path in [server.cache, *paths]]


@pytest.mark.parametrize("fault", ["cut off", "corrupt", "absent"])
def test_a_bad_transfer_leaves_nothing_and_a_retry_resumes(server, fault):
    server.faults["school_label.txt"] = fault
    with pytest.raises(datasets.DownloadError, match=r"school/school_label\.txt is not in"):
        datasets.load("school")
    assert list(cached(server)) == ["school_train.txt"]
    server.faults.clear()
    datasets.load("school")
    assert cached(server) == FILES and server.asked.count("school_train.txt") == 1


def test_a_busy_server_is_asked_again_and_a_refusal_shows_its_status(server):
    server.faults.update({"school_train.txt": "busy", "school_label.txt": "absent"})
    with pytest.raises(datasets.DownloadError, match="HTTP 404 Not Found"):
        datasets.fetch("school")
    assert list(cached(server)) == ["school_train.txt"]


@pytest.mark.skipif(os.name != "posix", reason="no umask here")
def test_files_get_the_umasks_permissions(server):
    earlier = os.umask(0o027)
    try:
        paths = datasets.fetch("school")
    finally:
        os.umask(earlier)
    assert {path.stat().st_mode & 0o777 for path in paths} == {0o640}


def test_a_damaged_file_is_never_read_and_is_replaced_only_by_a_good_one(server):
    train, _ = datasets.fetch("school")
    train.write_bytes(b"1 2 0.125\n")
    server.faults[train.name] = "corrupt"
    with pytest.raises(datasets.DownloadError, match="has the wrong SHA-256"):
        datasets.load("school")
    assert train.read_bytes() == b"1 2 0.125\n"
    server.faults.clear()
    assert len(datasets.load("school").events) == 3


def test_offline_the_message_says_which_file_to_put_where(server):
    server.shutdown()
    server.server_close()
    with pytest.raises(datasets.DownloadError) as caught:
        datasets.load("school")
    message = str(caught.value)
    assert f"save {server.url}/school_train.txt as {server.cache / 'school_train.txt'}" in message
    assert "1 more" in message and "\n" not in message


def test_without_pooch_the_message_names_the_extra_and_the_file(server, monkeypatch):
    monkeypatch.setitem(sys.modules, "pooch", None)
    with pytest.raises(datasets.DownloadError, match=r"\[data\].*school_train\.txt as"):
        datasets.load("school")


def test_a_cache_that_cannot_be_written_is_a_clear_error(server):
    server.cache.parent.write_text("a file, not a folder")
    with pytest.raises(datasets.DownloadError, match="TNE_DATA"):
        datasets.load("school")


def test_an_unknown_name_lists_the_known_ones(server):
    with pytest.raises(InputError, match="unknown data set 'skool'; choose from school"):
        datasets.load("skool")


def test_the_default_cache_is_in_the_users_cache_folder(monkeypatch, tmp_path):
    monkeypatch.delenv("TNE_DATA", raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert datasets.cache_folder() == tmp_path / "tne-numba"
