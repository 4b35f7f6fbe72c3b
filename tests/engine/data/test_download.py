import hashlib
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from engine.data import available, download, open_split
from engine.errors import FewsightError


@pytest.fixture
def publisher(omniglot_folder, monkeypatch):
    """A server on loopback. Its `reply` turns an archive into (status, announced size, body)."""
    archives = {}
    for part in list(omniglot_folder.iterdir()):
        archive = Path(shutil.make_archive(part, "zip", omniglot_folder, part.name))
        archives[archive.name] = archive.read_bytes()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, size, body = server.reply(archives[self.path.lstrip("/")])
            self.send_response(status)
            self.send_header("Content-Length", str(size))
            self.end_headers()
            self.wfile.write(body)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.reply = lambda archive: (200, len(archive), archive)
        checksums = {name: hashlib.md5(content).hexdigest() for name, content in archives.items()}
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(download, "PUBLISHER", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr(download, "CHECKSUMS", checksums)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_a_download_reports_progress_and_ends_imported(publisher):
    reports = []
    download.download_omniglot(lambda *report: reports.append(report))
    finished = [activity for done, total, activity in reports if done == total]
    assert "Downloading images_evaluation.zip" in finished and finished[-1] == "Decoding the images"
    assert open_split("omniglot", "test").names == ("Gurmukhi/character42",)


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (lambda archive: (200, len(archive), archive[:100]), "connection was cut after 100 of"),
        (lambda archive: (200, 22, b"\n<html>Sign in</html>\n"), "a web page came"),
        (lambda archive: (200, len(archive), archive[::-1]), "checksum"),
        (lambda archive: (200, 10**10, archive), "more than 32 MB"),
        (lambda archive: (404, 0, b""), "404"),
    ],
)
def test_a_failed_download_names_the_cause_and_can_be_retried(publisher, reply, message):
    good, publisher.reply = publisher.reply, reply
    with pytest.raises(FewsightError, match=message):
        download.download_omniglot()
    assert not available("omniglot")
    publisher.reply = good
    download.download_omniglot()
    assert available("omniglot")
