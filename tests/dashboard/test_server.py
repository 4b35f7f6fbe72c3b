import shutil

import pytest
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.testclient import TestClient

from dashboard.app import server
from dashboard.workspace import cookie
from engine.paths import SHIPPED


@pytest.fixture
def client():
    app = Starlette(routes=server.OPTIONS["routes"], middleware=[Middleware(cookie.middleware)])
    return TestClient(app)


def test_a_charts_route_takes_a_link_or_a_scene_with_changes(client):
    by_link = client.get("/preview/curves?points=1:2&learners=np").json()
    body = {"scene": {"learners": ["np"]}, "changes": {"points": [[1, 2]]}}
    assert by_link["points"] == [[1, 2]]
    assert client.post("/preview/curves", json=body).json() == by_link


@pytest.mark.parametrize(
    ("content", "status", "cause"),
    [
        (b"{", 400, "JSON"),
        (b'{"scene": {"steps": 1000}}', 400, "“Steps” must be at most 100."),
        (b" " * 600_000, 413, "too large"),
    ],
    ids=["damaged", "impossible", "huge"],
)
def test_a_charts_route_refuses_a_bad_request_with_its_cause(client, content, status, cause):
    answer = client.post("/steps/curves", content=content)
    assert answer.status_code == status and cause in answer.json()["error"]


def test_a_charts_route_names_a_damaged_file_but_not_its_folder(client, home):
    folder = shutil.copytree(SHIPPED / "rings/np", home / "models/rings/np@broken")
    next(folder.glob("*.safetensors")).write_bytes(b"cut short")
    link = {"model": "rings/np@broken", "benchmark": "rings, 5-way 1-shot", "episode": 0}
    said = client.get("/preview/plane", params=link).json()["error"]
    assert "safetensors is damaged" in said and home.name not in said


def test_a_page_sets_a_private_cookie_and_renews_the_same_one(client):
    first = client.get("/classify").headers["Set-Cookie"]
    assert "HttpOnly" in first and "SameSite=Lax" in first and "Secure" not in first
    assert client.get("/").headers["Set-Cookie"] == first
    assert "Set-Cookie" not in client.get("/assets/ui/web/dom.js").headers
    assert "Secure" in client.get("/", headers={"X-Forwarded-Proto": "https"}).headers["Set-Cookie"]


def test_a_guessable_cookie_is_replaced(client):
    answer = client.get("/", headers={"Cookie": f"{cookie.NAME}=1"})
    assert len(answer.cookies[cookie.NAME]) == 64


def test_only_the_web_folders_are_served(client):
    assert client.get("/assets/ui/bridge.py").status_code == 404
