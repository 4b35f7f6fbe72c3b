import shutil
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


def test_a_new_card_shows_after_a_few_seconds_or_on_request(monkeypatch, request, home):
    now, name = 0, "sinusoid/maml@mine"
    monkeypatch.setattr(models, "time", SimpleNamespace(monotonic=lambda: now))
    request.addfinalizer(models.refresh)
    first = models.cards()
    now += models.FRESH_SECONDS
    assert models.cards() is first  # so that what was made of them is kept too
    shutil.copytree(store.locate("sinusoid/maml"), store.user_models() / name)
    assert name not in models.cards()
    now += models.FRESH_SECONDS
    assert name in models.cards()
    store.delete(name)
    models.refresh()
    assert name not in models.cards()
