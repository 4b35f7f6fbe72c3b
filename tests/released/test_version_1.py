"""What release 0.1.0 stored still opens whole. The folder `1` was its home: never edit it."""

import json
import shutil
from pathlib import Path
from pkgutil import resolve_name
from urllib.parse import parse_qsl

import numpy as np
import pytest
import torch

import engine
from dashboard.views.curves.scene import CurvesScene
from engine import data
from engine.leaderboard import rerun
from engine.leaderboard.results import current_result, unpack
from engine.models import store
from engine.models.card import Card
from engine.recipes.schema import Recipe
from engine.training import jobs, monitor, training_jobs
from engine.training.run import train

RELEASED = Path(__file__).parent / "1"
ANSWERS = json.loads((RELEASED / "answers.json").read_bytes())
LEARNERS = json.loads(RELEASED.with_name("1-learners").joinpath("answers.json").read_bytes())
CLASSIFIERS = json.loads(RELEASED.with_name("1-classifiers").joinpath("answers.json").read_bytes())
RENAMED = {"guarded": "line_search"}


@pytest.fixture(autouse=True)
def _released_home(home):
    shutil.copytree(RELEASED, home, dirs_exist_ok=True)


def assert_holds(opened, stored):
    """Every stored value is in `opened`, which may have gained fields since."""
    if isinstance(stored, dict):
        for name, value in stored.items():
            if name != "format":
                assert_holds(opened[RENAMED.get(name, name)], value)
    elif isinstance(stored, list):
        for pair in zip(opened, stored, strict=True):
            assert_holds(*pair)
    else:
        assert opened == stored


def assert_whole(opened, path):
    assert_holds(opened.model_dump(mode="json"), json.loads(path.read_bytes()))


@pytest.mark.parametrize("folder", ANSWERS["models"])
def test_a_model_keeps_its_card_and_gives_the_same_answers(home, folder):
    model, then = engine.load(home / folder, device="cpu"), ANSWERS["models"][folder]
    assert_whole(model.card, home / folder / "card.json")
    now = model.adapt([1, 2, 3], then["y"]).predict([0, 4])
    # Week 0 is half a standard deviation before the table's first, so its interval is now wider.
    std = np.hypot(then["std"], [0.5 * 0.5 * 14.48 * (folder == "table"), 0])
    np.testing.assert_allclose([now.mean, now.std], [then["mean"], std], rtol=1e-3)


@pytest.mark.parametrize("name", LEARNERS)
def test_a_learner_whose_defaults_have_changed_keeps_its_key_and_its_answers(name):
    """The folder `1-learners` has a tiny model of each, with what the release answered."""
    model, then = engine.load(RELEASED.with_name("1-learners") / name, device="cpu"), LEARNERS[name]
    assert model.card.recipe.key("", "") == model.card.key
    now = model.adapt([1, 2, 3], [0.5, 1, 2]).predict([0, 4])
    np.testing.assert_allclose([now.mean, now.std], then, rtol=1e-3)
    assert Card.decoded(model.card.encoded(), Path()) == model.card


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_an_image_classifier_keeps_its_key_and_its_answers(name):
    """The folder `1-classifiers` has a tiny model of each, with what the release answered."""
    model = engine.load(RELEASED.with_name("1-classifiers") / name, device="cpu")
    then, image = CLASSIFIERS[name], np.arange(5)[:, None, None]
    assert model.card.recipe.key("", then["data"]) == model.card.key
    shades = np.arange(5 * 784).reshape(5, 28, 28) ** 2 // (7 + 40 * image) % 251
    x = (shades * (np.arange(784).reshape(28, 28) % (2 + image) == 0)).astype(np.uint8)
    now = model.adapt(x[:3], ["a", "b", "c"]).predict(x[3:]).probabilities
    np.testing.assert_allclose(now, then["probabilities"], atol=2e-5)
    assert Card.decoded(model.card.encoded(), Path()) == model.card


@pytest.mark.parametrize(
    ("family", "key"), [("omniglot", "d7195bdc767b4b26"), ("mini-imagenet", "0135a5b5e7187465")]
)
def test_a_recipe_follows_the_image_model_that_it_started_from_and_keeps_its_key(family, key):
    then = engine.load(f"{family}/maml@pretrained").card.recipe.model_dump(mode="json")
    recipe = Recipe.checked(then | {"variant": "mine", "start_from": f"{family}/protonet"})
    assert recipe.start_from == f"{family}/protonet@pretrained"
    assert recipe.key("", "")[:16] == key


def test_an_agents_options_keep_their_old_names_and_their_key():
    options = {"foresight": 0.5, "hindsight": 0.25, "anchor": 2}
    recipe = Recipe(family="navigation", learner="maml", options=options)
    assert [recipe.options[n] for n in ("gae_lambda", "dice_lambda", "kl_coefficient")] == [
        0.5,
        0.25,
        2,
    ]
    assert recipe.key("", "")[:16] == "541bc21ad7746cf2"


def test_a_result_still_counts_for_its_model(home):
    result = current_result(store.cards()["sinusoid/maml@old"])
    assert_whole(result, home / "results/sinusoid/maml@old.json")
    (row,) = result.rows
    assert unpack(row.episodes["mse"]).mean() == pytest.approx(row.scores["mse"].mean, rel=0.01)


@pytest.mark.parametrize("link", ANSWERS["links"])
def test_a_link_gives_the_same_scene_and_points(link):
    scene, then = CurvesScene.from_link(dict(parse_qsl(link))), ANSWERS["links"][link]
    assert_holds(scene.model_dump(mode="json"), then["scene"])
    np.testing.assert_allclose(scene.listed(), then["points"], atol=1e-4)


def test_a_checkpoint_resumes_and_ends_where_an_unbroken_run_does(home):
    recipe, seen = Recipe.model_validate_json((home / "unfinished.json").read_bytes()), []
    resumed = store.read(train(recipe, monitor=lambda now: seen.append(now.done)).folder)[1]
    assert min(seen) > 4
    unbroken = store.read(train(recipe, force=True).folder)[1]
    torch.testing.assert_close(resumed, unbroken, rtol=1e-3, atol=1e-4)


def test_a_job_is_listed_with_its_history_and_its_model():
    (run,) = training_jobs.listed()
    assert run.name == "sinusoid/maml@old" and run.stored
    for opened, file in [(run.job.status, "status"), (run.history, "history")]:
        assert_whole(opened, run.job.folder / f"{file}.json")


@pytest.mark.parametrize(
    ("stored", "work"),
    [
        ("engine.training.watched:train_watched", monitor.train_monitored),
        ("engine.evaluation.rerun:work", rerun.work),
    ],
)
def test_a_job_finds_work_that_has_moved(stored, work):
    assert resolve_name(jobs.Request(work=stored, arguments={}, created=0).work) is work


def test_a_data_index_opens():
    split = data.open_split("omniglot", "test")
    assert split.names == ("test/blank",) and (split.images == 2).all()


def test_a_recipe_is_not_half_started_from_a_model_whose_network_has_changed(home):
    recipe = engine.load("sinusoid/maml@old").card.recipe
    with pytest.raises(engine.FewsightError, match="first layers differ"):
        recipe.changed(options=recipe.options | {"network": {"context": 10}}).build().warm_start(
            store.read(store.locate("sinusoid/maml"))[1]
        )
