import os
import socket
import subprocess
import sys

import pytest
import torch

from engine.errors import FewsightError, Stopped
from engine.models import store
from engine.training.ranks import joined
from engine.training.run import train
from tests.engine.training.helpers import ended, spawn, tiny, weights

pytestmark = pytest.mark.usefixtures("home")


@pytest.fixture
def loopback():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return {
            "MASTER_ADDR": "127.0.0.1",
            "MASTER_PORT": str(probe.getsockname()[1]),
            "GLOO_SOCKET_IFNAME": socket.if_indextoname(1),
            "FEWSIGHT_DEVICE": "cpu",
        }


def interrupt(recipe):
    def report(now):
        raise Stopped

    with pytest.raises(Stopped):
        train(recipe, monitor=report)


def assert_equals_one_process(recipe):
    together = train(recipe)
    assert together.cached and store.read(together.folder)[0].hardware.endswith("× 2")
    shared = weights(together)
    torch.testing.assert_close(shared, weights(train(recipe, force=True)), rtol=1e-4, atol=1e-5)


def test_two_ranks_under_torchrun_equal_one_process(home, loopback):
    recipes = {
        "even": tiny().with_training(tasks=4),
        "cached": tiny(seed=1),
        "uneven": tiny(learner="np", options={"width": 4}),
        "resumed": tiny(seed=2),
    }
    for name, recipe in recipes.items():
        (home / f"{name}.json").write_text(recipe.model_dump_json())
    train(recipes["cached"])
    interrupt(recipes["resumed"])
    launch = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    launch += ["--master-addr=127.0.0.1", f"--master-port={loopback['MASTER_PORT']}"]
    result = subprocess.run(
        [*launch, "-m", "engine", "train", *(home / f"{name}.json" for name in recipes)],
        env=os.environ | loopback,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert result.returncode == 0, result.stderr
    verdicts = [line.partition(":")[0] for line in result.stdout.splitlines()]
    assert verdicts == ["Trained", "Already trained", "Trained", "Trained"]
    assert result.stderr.count("2/10 ") == 2  # the resumed run had passed this point
    for name in ("even", "uneven", "resumed"):
        assert_equals_one_process(recipes[name])


def be_rank(settings, recipe):
    os.environ.update(settings)
    with joined(torch.device("cpu")) as device:
        with pytest.raises(FewsightError, match="another recipe"):
            train(tiny(variant="base"), device=device)
        with pytest.raises(FewsightError, match="2 ranks cannot share 1 task"):
            train(tiny().with_training(tasks=1), device=device)
        train(recipe, device=device)


def test_ranks_need_no_shared_disk_and_are_refused_together(home, loopback):
    train(tiny(variant="base", seed=1))
    recipe = tiny(start_from="sinusoid/maml@base")
    interrupt(recipe)
    ranks = [
        spawn(folder, be_rank, loopback | {"WORLD_SIZE": "2", "RANK": str(rank)}, recipe)
        for rank, folder in enumerate([home, home / "elsewhere"])
    ]
    assert [ended(rank) for rank in ranks] == [0, 0]
    assert not (home / "elsewhere").exists()
    assert_equals_one_process(recipe)
