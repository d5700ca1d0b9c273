import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from hemobench.data.download import fetch
from hemobench.data.sources import Download
from hemobench.errors import InputError

CONTENT = b"a small stand-in for a spreadsheet" * 100
SHA256 = hashlib.sha256(CONTENT).hexdigest()
KAGGLE_TEST_PORT = 7777

pytestmark = pytest.mark.xdist_group("download")


class Server(BaseHTTPRequestHandler):
    """The path says how to behave. Kaggle's API is a POST."""

    def do_GET(self):
        body = b"<html>Please sign in</html>" if self.path == "/page" else CONTENT
        self.server.asked.append(self.path)
        self.send_response(404 if self.path == "/gone" else 200)
        self.send_header("Content-Type", "application/octet-stream")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:100] if self.path in ("/cut", "/stall") else body)
        if self.path == "/stall":
            self.server.done.wait(30)

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.do_GET()

    def log_message(self, *_):
        pass


@pytest.fixture
def serve(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("HEMOBENCH_DATA", raising=False)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1,localhost")
    servers = []

    def start(port=0):
        server = ThreadingHTTPServer(("127.0.0.1", port), Server)
        server.asked, server.done = [], threading.Event()
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        servers.append(server)
        return server

    yield start
    for server in servers:
        server.done.set()
        server.shutdown()
        server.server_close()


def file_at(server, *paths, kaggle=None):
    urls = tuple(f"http://127.0.0.1:{server.server_port}/{path}" for path in paths)
    return Download("cohort/data.xlsx", SHA256, urls, kaggle)


def test_sources_are_tried_in_order_until_one_is_right(serve, tmp_path):
    server = serve()
    fetch(file_at(server, "page", "good", "unused"), tmp_path / "out")
    assert (tmp_path / "out").read_bytes() == CONTENT
    assert server.asked == ["/page", "/good"]


@pytest.mark.parametrize("fault", ["page", "cut", "stall", "gone"])
def test_a_failure_leaves_nothing_and_says_where_to_put_the_file(serve, tmp_path, fault):
    out = tmp_path / "downloads" / "data.xlsx"
    with pytest.raises(InputError, match=r"put it at .*resources/data/cohort/data\.xlsx"):
        fetch(file_at(serve(), fault), out, deadline=3)
    assert not list(out.parent.iterdir())


@pytest.mark.parametrize("folder", ["resources/data", "elsewhere"])
def test_a_local_copy_comes_first(serve, tmp_path, monkeypatch, folder):
    server = serve()
    monkeypatch.setenv("HEMOBENCH_DATA", str(tmp_path / "elsewhere"))
    (tmp_path / folder / "cohort").mkdir(parents=True)
    (tmp_path / folder / "cohort" / "data.xlsx").write_bytes(CONTENT)
    fetch(file_at(server, "good"), tmp_path / "out")
    assert (tmp_path / "out").read_bytes() == CONTENT
    assert not server.asked


def test_kaggle_comes_before_the_mirror(serve, tmp_path, monkeypatch):
    monkeypatch.setenv("KAGGLE_API_ENVIRONMENT", "TEST")
    monkeypatch.setenv("HOME", str(tmp_path))
    kaggle, mirror = serve(KAGGLE_TEST_PORT), serve()
    fetch(file_at(mirror, "good", kaggle="owner/data/versions/7"), tmp_path / "data.xlsx")
    assert (tmp_path / "data.xlsx").read_bytes() == CONTENT
    assert kaggle.asked
    assert not mirror.asked
