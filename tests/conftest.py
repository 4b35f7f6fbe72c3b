import pytest


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty FEWSIGHT_HOME."""
    monkeypatch.setenv("FEWSIGHT_HOME", str(tmp_path))
    return tmp_path
