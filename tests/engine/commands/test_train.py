import json
import os
import re
import signal
import sys
import time

import pytest
from typer.testing import CliRunner

from engine import recipes
from engine.cli import app
from engine.models import store
from engine.training import run
from tests.engine.training.helpers import DIVERGING, ended, spawn, tiny


@pytest.fixture(autouse=True)
def shipped(home, monkeypatch):
    """Two tiny shipped recipes, and an empty pretrained/ folder."""
    follower = tiny(learner="fomaml", start_from="sinusoid/maml")
    monkeypatch.setattr(recipes, "SHIPPED_RECIPES", {r.name: r for r in (tiny(), follower)})
    for module in (store, run, sys.modules["engine.commands.models"]):
        monkeypatch.setattr(module, "SHIPPED", home / "pretrained")
    return home / "pretrained"


def fewsight(*arguments, **environment):
    return CliRunner().invoke(app, [str(argument) for argument in arguments], env=environment)


def verdicts(result):
    return [line.partition(":")[0] for line in result.stdout.splitlines()]


def test_all_rebuilds_the_shipped_models_and_keeps_what_it_has_rebuilt(shipped):
    assert verdicts(fewsight("train", "--all", "--ship")) == ["Trained"] * 2
    originals = store.cards()
    assert verdicts(fewsight("train", "sinusoid/maml")) == ["Already trained"]
    assert verdicts(fewsight("train", "--all")) == ["Trained"] * 2
    assert verdicts(fewsight("train", "--all")) == ["Already trained"] * 2
    cards = store.cards()
    assert len(cards) == 4 and all(cards[name] == card for name, card in originals.items())
    assert (
        cards[f"sinusoid/maml@{cards['sinusoid/maml'].key[:6]}"].digest
        == cards["sinusoid/maml"].digest
    )


def test_a_run_that_skips_its_batches_says_so():
    assert "skipped" not in fewsight("train", "sinusoid/maml").stderr
    result = fewsight("train", "sinusoid/maml", "--set", f"options={json.dumps(DIVERGING)}")
    assert "Warning: 10 of 10 batches were skipped" in result.stderr


def test_one_model_that_cannot_be_trained_does_not_stop_the_others():
    result = fewsight("train", "sinusoid/fomaml", "sinusoid/maml")
    assert (result.exit_code, verdicts(result)) == (1, ["Trained"])
    assert "Skipped sinusoid/fomaml: No model is called 'sinusoid/maml'" in result.stderr


def test_settings_reach_the_card_and_a_card_is_a_recipe(home):
    changes = ("--set", "options.steps=2", "--set", "ranges.phase=[0,1]", "--seed", 4)
    fewsight("train", "sinusoid/maml", "--name", "mine", "--iterations", 3, *changes)
    card = fewsight("models", "sinusoid/maml@mine").stdout
    recipe = json.loads(card)["recipe"]
    assert (recipe["seed"], recipe["options"]["steps"]) == (4, 2)
    assert (recipe["ranges"], recipe["stages"][0]["iterations"]) == ({"phase": [0, 1]}, 3)
    (home / "copy.json").write_text(card)
    assert verdicts(fewsight("train", home / "copy.json")) == ["Already trained"]


def test_models_lists_both_origins_and_names_a_damaged_card(shipped):
    fewsight("train", "--all", "--ship")
    fewsight("train", "sinusoid/maml", "--name", "mine")
    (shipped / "sinusoid/fomaml/card.json").write_text("{")
    result = fewsight("models")
    rows = [line.split()[:2] for line in result.stdout.splitlines()[1:]]
    assert rows == [["sinusoid/maml", "shipped"], ["sinusoid/maml@mine", "yours"]]
    assert re.search("Skipped: .*fomaml.card.json is damaged", result.stderr)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train", "Name a model"),
        ("train --all sinusoid/maml", "Name a model"),
        ("train maml", "No recipe is called 'maml'"),
        ("train sinusoid/mole", "Unknown learner 'mole'"),
        ("train ripples/maml", "Unknown family 'ripples'"),
        ("train missing.json", "Could not read the recipe"),
        ("train --all --out here", "--out takes one model"),
        ("train sinusoid/maml --out here --ship", "one of --out and --ship"),
        ("train sinusoid/maml --iterations 0", "iterations: must be at least 1"),
        ("train sinusoid/bayes --iterations 5", "no training stage"),
        ("train sinusoid/maml --name ../up", "variant: must match"),
        ("train sinusoid/maml --device abacus", "Unknown device"),
        ("train sinusoid/maml --set steps", "NAME=VALUE"),
        ("train sinusoid/maml --set options.stepz=2", "stepz: is not a setting"),
        ("train sinusoid/maml --set stages.7.tasks=2", "no setting 'stages.7.tasks'"),
        ("train sinusoid/maml --set stages.0.learning_rate=NaN", "finite number"),
        ("train sinusoid/maml --set ranges.amplitude=[2,1]", "must rise"),
        ("models sinusoid/mole", "No model is called"),
        pytest.param("models " + "x" * 5000, "No model is called", id="overlong"),
        ("models .", "not a model's folder"),
    ],
)
def test_bad_input_is_refused_with_the_cause(command, message):
    result = fewsight(*command.split())
    assert result.exit_code == 1 and message in result.stderr
    assert not store.cards()


def test_out_keeps_every_file_that_it_did_not_write(home):
    names = ("notes.txt", ".lock", "model.safetensors", "0123456789abcdef.safetensors")
    for name in names:
        (home / name).write_text(name)
    assert fewsight("train", "sinusoid/maml", "--out", home).exit_code == 0
    other = ("train", "sinusoid/maml", "--seed", 1, "--out", home)
    assert "another recipe" in fewsight(*other).stderr
    assert fewsight(*other, "--force").exit_code == 0
    assert store.read(home)[0].recipe.seed == 1
    assert tuple((home / name).read_text() for name in names) == names


@pytest.mark.parametrize(
    ("out", "message"),
    [(".", "left alone"), ("card.json", "is a file"), ("card.json/a", "is a file")],
)
def test_out_refuses_before_training_rather_than_replace_a_file(home, monkeypatch, out, message):
    monkeypatch.setattr(run, "Trainer", None)
    (home / "card.json").write_text('{"suit": "hearts"}')
    assert message in fewsight("train", "sinusoid/maml", "--out", home / out, "--force").stderr
    assert (home / "card.json").read_text() == '{"suit": "hearts"}'


def test_a_terminal_gets_a_bar_with_time_left_and_a_pipe_gets_plain_lines():
    terminal = fewsight("train", "sinusoid/maml", TTY_COMPATIBLE="1", TERM="xterm", COLUMNS="120")
    assert re.search(r"━.*100%.*\d:\d\d:\d\d", terminal.stderr)
    piped = fewsight("train", "sinusoid/maml", "--force")
    assert "\x1b" not in piped.output and re.search(r"6/10 .* validation", piped.stderr)


def train_until_interrupted(home):
    signal.signal(signal.SIGINT, signal.default_int_handler)
    result = fewsight("train", home / "long.json")
    (home / "said").write_text(f"{result.exit_code} {result.stderr}")


@pytest.mark.skipif(os.name != "posix", reason="needs SIGINT")
def test_ctrl_c_ends_quietly_and_keeps_the_checkpoint(home):
    (home / "long.json").write_text(tiny().with_training(iterations=2000).model_dump_json())
    process = spawn(home, train_until_interrupted, home)
    while process.is_alive() and not list(home.glob("checkpoints/*.safetensors")):
        time.sleep(0.01)
    os.kill(process.pid, signal.SIGINT)
    assert ended(process) == 0
    assert re.fullmatch(
        r"130 .*Stopped. The same command resumes.*", (home / "said").read_text(), re.S
    )
    assert list(home.glob("checkpoints/*.safetensors")) and not store.cards()


def test_a_shipped_variants_name_is_refused_rather_than_changed(monkeypatch):
    monkeypatch.setitem(recipes.SHIPPED_RECIPES, "sinusoid/maml@paper", tiny(variant="paper"))
    result = fewsight("train", "sinusoid/maml", "--name", "paper")
    assert result.exit_code == 1 and "is a shipped model" in result.stderr


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("stages.0.shape.most=10", "most must leave room"),
        ("stages.2.shape.shots=[0,0]", "tuning needs episodes"),
        ("stages.2.shape.queries=[0,0]", "tuning needs episodes"),
    ],
)
def test_episodes_that_could_teach_nothing_are_refused_before_training(change, cause):
    result = fewsight("train", "sinusoid/maml", "--set", change)
    assert result.exit_code == 1 and cause in result.stderr
