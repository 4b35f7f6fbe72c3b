import json
import shutil
from types import SimpleNamespace

from dashboard.app import server
from engine.paths import SHIPPED


def test_a_charts_route_names_a_damaged_file_but_not_its_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("FEWSIGHT_HOME", str(tmp_path))
    folder = shutil.copytree(SHIPPED / "rings/np", tmp_path / "models/rings/np@broken")
    next(folder.glob("*.safetensors")).write_bytes(b"cut short")
    board = {"family": "rings", "learners": ["rings/np@broken"], "ways": 2, "shots": 1}
    query = {"request": json.dumps({"board": board | {"seed": 0, "steps": 1}})}
    route = next(r for r in server.OPTIONS["routes"] if r.path == "/preview/classify")
    said = json.loads(route.endpoint(SimpleNamespace(query_params=query)).body)["error"]
    assert "safetensors is damaged" in said and tmp_path.name not in said
