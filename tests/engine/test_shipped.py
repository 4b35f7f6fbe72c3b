"""pretrained/ holds what the recipes say, as good as the cards say, with current results."""

import math

import pytest
import torch

from engine import FewsightError, load
from engine.evaluation.benchmarks import benchmarks_for
from engine.evaluation.evaluate import evaluate, validate
from engine.leaderboard.entries import Entry, difference, entries
from engine.leaderboard.results import Result, unpack
from engine.lessons.models import recipes as lessons
from engine.lessons.models import shipped
from engine.models.card import CARD, Card
from engine.models.store import result_path
from engine.paths import SHIPPED
from engine.recipes import SHIPPED_RECIPES
from engine.tasks.control import bodies

ON_IMAGES = [name for name, recipe in SHIPPED_RECIPES.items() if recipe.tasks().kind == "image"]
AGENTS = [name for name, recipe in SHIPPED_RECIPES.items() if recipe.tasks().kind == "control"]


def test_every_recipe_is_shipped_and_nothing_else():
    folders = {f"{card.parts[-3]}/{card.parts[-2]}" for card in SHIPPED.glob(f"*/*/{CARD}")}
    assert folders == set(SHIPPED_RECIPES)


def test_every_shipped_weights_file_belongs_to_a_model():
    cards = SHIPPED.glob(f"*/*/{CARD}")
    used = {(card.parent / file).resolve() for card in cards for file in Card.read(card).weights}
    for name in lessons.RECIPES:
        [file] = shipped.LessonCard.read(shipped.card_path(name)).weights
        used.add((shipped.FOLDER / file).resolve())
    assert {path.resolve() for path in SHIPPED.rglob("*.safetensors")} == used


def test_the_shipped_models_stay_under_60_megabytes():
    assert sum(path.stat().st_size for path in SHIPPED.rglob("*")) < 60e6


@pytest.mark.parametrize("name", SHIPPED_RECIPES)
def test_a_card_holds_its_recipe_and_its_result_is_of_these_weights(name):
    card = Card.read(SHIPPED / name / CARD)
    result = Result.read(result_path(name, shipped=True))
    assert card.recipe == SHIPPED_RECIPES[name]
    assert result.digest == card.digest, f"stale: run `fewsight bench {name} --ship`"
    # Gradient steps on images are slow on a CPU, so on the pretrained track, where they all tie,
    # MAML's relatives get the papers' 600 episodes.
    relative = "steps" in card.recipe.options and card.recipe.learner not in ("maml", "finetune")
    relative = relative and card.recipe.track == "pretrained"
    faced = [b for b in benchmarks_for(card.recipe.tasks()) if card.recipe.takes(b.ways)]
    fewest = 600 if name in ON_IMAGES and relative else faced[0].tasks
    measured = {(row.family, row.benchmark) for row in result.rows if row.tasks >= fewest}
    assert measured >= {(b.family.name, b.name) for b in faced}


@pytest.mark.parametrize("name", ON_IMAGES)
def test_an_image_model_repeats_the_first_episodes_of_its_result(name):
    model = load(name, device="cpu")
    benchmark = benchmarks_for(model.family)[0]
    rows = Result.read(result_path(name, shipped=True)).rows
    row = next(row for row in rows if row.key == benchmark.key)
    try:
        if row.data != model.family.fingerprint():
            pytest.skip("this copy of the data set holds other images")
    except FewsightError as error:
        pytest.skip(str(error))
    measured = evaluate(model.learner, benchmark.episodes(4), device=model.device).by_metric[
        "accuracy"
    ]
    # One query at a near tie may fall either way on another processor.
    assert measured.tolist() == pytest.approx(unpack(row.episodes["accuracy"])[:4], abs=0.041)


def replayed(name):
    """Simulated rollouts part ways at the first difference in rounding, so only their mean repeats.

    An untrained body's mean is all noise, and an ant takes ten times a cheetah's time.
    """
    recipe = SHIPPED_RECIPES[name]
    untrained = recipe.tasks().simulated and not recipe.iterations
    return not untrained and (not name.startswith("ant-") or name == "ant-velocity/maml")


@pytest.mark.parametrize("name", list(filter(replayed, AGENTS)))
def test_an_agent_repeats_the_first_episodes_of_its_result(name):
    model = load(name, device="cpu")
    family, [row] = model.family, Result.read(result_path(name, shipped=True)).rows
    if family.simulated and not bodies.installed():
        pytest.skip("the mujoco extra is absent")
    tasks = math.lcm(family.at_once, row.block)
    episodes = benchmarks_for(family)[0].batch(0, tasks)
    measured = evaluate(model.learner, [episodes], 1, device=model.device).headline
    stored = Entry(model.card, row).values("return", 1 if row.by_step else None)
    stored = stored[: tasks // row.block if row.by_step else tasks].mean()
    slack = {"rel": 0.08, "abs": 2} if family.simulated else {"rel": 0.02}
    assert float(measured.mean()) == pytest.approx(stored, **slack)


def test_the_agents_results_meet_their_targets():
    def earned(name, step=None):
        [[entry]] = entries([Card.read(SHIPPED / name / CARD)]).values()
        return entry.score("return", step)

    assert earned("navigation/maml").mean > earned("navigation/maml", 1).mean > -9
    assert earned("bandit/rl2").mean > 6.55
    assert earned("bandit-long/rl2").mean > 77
    [row] = Result.read(result_path("cheetah-direction/maml", shipped=True)).rows
    assert row.scores["right_way"].mean >= 0.95
    for name in AGENTS:
        if name.startswith("cheetah") and SHIPPED_RECIPES[name].iterations:
            [row] = Result.read(result_path(name, shipped=True)).rows
            assert row.scores["upright"].mean >= 0.95, name
    # On navigation, the lead after two updates is within the luck of training.
    leads = {"navigation": (1,), "cheetah-direction": (1, 2), "ant-direction": (1, 2)}
    for family, steps in leads.items():
        for step in steps:
            ours, rival = (earned(f"{family}/{name}", step) for name in ("maml", "finetune"))
            assert ours.mean - ours.margin > rival.mean + rival.margin, (family, step)
    speeds = [
        Card.read(SHIPPED / "cheetah-velocity" / name / CARD) for name in ("maml", "finetune")
    ]
    [pair] = entries(speeds).values()
    lead = difference(*pair, "return", None)
    assert lead.mean > lead.margin


@pytest.mark.parametrize("name", [n for n in SHIPPED_RECIPES if n not in ON_IMAGES + AGENTS])
def test_a_model_meets_the_score_on_its_card(name):
    model = load(name, device="cpu")
    measured, stated = validate(model.learner, torch.device("cpu")), model.card.validation
    assert measured.value == pytest.approx(stated.value, rel=0.03, abs=1e-8)
