import itertools
import subprocess
import sys
from types import SimpleNamespace

from dashboard.live import models
from engine.models import store


def test_serving_models_leaves_numpy_no_spare_threads():
    script = (
        "import dashboard.live.models, threadpoolctl;"
        "pools = threadpoolctl.threadpool_info();"
        "print({p['num_threads'] for p in pools if p['user_api'] == 'blas'})"
    )
    found = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert found.stdout.strip() in ("{1}", "set()")  # Apple's library has no threads to count


def test_cards_are_read_again_after_a_few_seconds_or_on_request(monkeypatch, request):
    now, reads = 0, itertools.count()
    monkeypatch.setattr(models, "time", SimpleNamespace(monotonic=lambda: now))
    monkeypatch.setattr(store, "cards", lambda: next(reads))
    request.addfinalizer(models.refresh)
    assert models.cards() == models.cards() == 0
    now += models.FRESH_SECONDS
    assert models.cards() == 1
    models.refresh()
    assert models.cards() == 2
