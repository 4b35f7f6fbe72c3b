import pytest

from dashboard.live import cache, models
from dashboard.workspace import cookie, store


@pytest.fixture(autouse=True)
def _own_state(tmp_path, monkeypatch):
    """Keeps visitors' work out of the real home, and one test's models out of the next test."""
    monkeypatch.setattr(store, "_root", lambda: tmp_path.resolve() / "visitors")
    models.refresh()
    yield
    models.refresh()
    cache._slot.cache_clear()


@pytest.fixture
def browser_cookie(monkeypatch):
    """Has every page opened by one browser, until the test gives this list another secret."""
    secrets = [cookie.new_secret()]
    monkeypatch.setattr(cookie, "secret_in", lambda cookies: secrets[-1])
    return secrets
