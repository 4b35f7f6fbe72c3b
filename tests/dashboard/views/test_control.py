from functools import partial

import pytest

import engine
from dashboard.figures.captions import signed
from dashboard.live import cache, models
from dashboard.views.control import page
from dashboard.views.control.figures import locomotion
from dashboard.views.leaderboard.rows import episode_link
from engine.display.series import Series
from engine.errors import FewsightError
from engine.evaluation.benchmarks import benchmarks
from engine.leaderboard.entries import entries
from engine.leaderboard.extremes import extremes
from engine.tasks import FAMILIES
from engine.tasks.control import bodies
from tests.dashboard.arrays import unpacked
from tests.dashboard.views.pages import (
    choose,
    edit,
    fetch,
    linked,
    open_page,
    painted,
    press,
    said,
    widget,
)

needs_mujoco = pytest.mark.skipif(not bodies.installed(), reason="the mujoco extra is absent")

visit = partial(open_page, "control")


def test_the_page_draws_the_engines_own_walks_and_returns():
    data = painted(visit(goal="-0.2,0.4"))
    practice = engine.load("navigation/maml").practise([-0.2, 0.4])
    stages = data["learners"][0]["stages"]
    drawn = practice.rewards[:, :10].sum(2).mean(1)
    assert [stage["score"] for stage in stages] == [signed(value) for value in drawn]
    assert unpacked(stages[3]["walks"]) == pytest.approx(practice.states[3, :10].ravel(), abs=1e-5)
    assert [len(learner["stages"]) for learner in data["learners"]] == [4, 4, 4, 1]
    assert f"{(~practice.alive[3, :, -1]).mean():.0%} of its walks" in data["headline"]


def test_a_preview_is_the_picture_that_the_page_settles_on():
    data = painted(visit(view="Bandits", goal="0.9,0.1,0.2,0.3,0.5"))
    assert fetch(page.BANDIT, "step", data).items() <= data.items()
    assert data["learners"][0]["arms"][-10:].count(0) >= 9


def test_even_odds_cost_nothing():
    assert "regret is 0" in painted(visit(view="Bandits", goal="0.5,0.5,0.5,0.5,0.5"))["headline"]


def test_each_view_keeps_its_own_goal():
    app = visit(goal="0.1,0.2")
    widget(app, "View").set_value("Bandits").run()
    assert len(painted(app)["goal"]) == 5
    assert not app.warning
    widget(app, "View").set_value("Navigation").run()
    assert painted(app)["goal"] == [0.1, 0.2]


@pytest.mark.parametrize("goal", ["0.1", "a,b", "nan,0", "1e9,0", ",", "0," * 500])
def test_a_bad_goal_in_a_link_is_named(goal):
    app = visit(goal=goal)
    assert painted(app)["goal"] == [0.35, 0.3]
    assert "link was left out" in said(app.warning) and "goal" in said(app.warning).lower()


def test_a_model_that_is_no_agent_is_named():
    assert "no model called" in visit(model="sinusoid/maml").warning[0].value


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"family": "ant-direction"}, "is not one of navigation"), ({"steps": 99}, "steps")],
)
def test_a_preview_refuses_what_the_page_would_never_ask(change, cause):
    with pytest.raises(FewsightError, match=cause):
        fetch(page.NAVIGATION, "step", painted(visit()), **change)


@pytest.mark.parametrize(
    ("name", "steps"),
    [
        ("navigation/maml", None),
        ("navigation/maml", 1),
        ("navigation/rl2", None),
        ("bandit/thompson", None),
    ],
)
def test_a_leaderboard_row_replays_its_worst_episode(name, steps):
    [benchmark] = benchmarks(FAMILIES[name.partition("/")[0]])
    [entry] = entries([models.cards()[name]])[benchmark.key]
    index, worst = extremes(entry, benchmark, steps).episodes["worst"]
    assert steps or worst == entry.values("return", None).min()
    app = visit(**episode_link(name, benchmark, index, steps)[1])
    data = painted(app)
    stated = data["headline"].split(": ")[1].split(",")[0].rpartition(" ")[2]
    assert float(stated.replace("−", "-")) == pytest.approx(worst, abs=0.02)
    assert data["goal"] == pytest.approx(benchmark.episode(index).task[0].tolist(), abs=1e-4)
    assert painted(visit(**linked(app)))["headline"] == data["headline"]
    assert "episode" not in linked(edit(app, goal=[0.5] * len(data["goal"])))


def test_the_address_holds_the_updates_the_seed_and_the_learners():
    app = press(choose(choose(visit(), "Updates", 2), "Learners", ["finetune"]), "Try again")
    there = painted(visit(**linked(app)))
    assert there["learners"] == painted(app)["learners"]
    assert [len(each["stages"]) for each in there["learners"]] == [3] and there["scene"][
        "seed"
    ] == 1


@needs_mujoco
def test_the_cheetah_is_sent_as_limbs_that_move_the_asked_way():
    data = painted(visit(view="Locomotion", goal="-1"))
    after = data["learners"][0]["stages"][1]
    limbs = unpacked(after["limbs"]).reshape(201, len(data["radii"]), 2, 2)
    assert limbs[:, 0, :, 0].mean(1) == pytest.approx(unpacked(after["centre"]), abs=1e-4)
    assert limbs[-1, ..., 0].max() < -10
    assert "MAML goes backward" in data["headline"]


def test_without_mujoco_the_page_has_the_measured_returns_and_the_command(monkeypatch):
    monkeypatch.setattr(bodies, "installed", lambda: False)
    app = visit(view="Locomotion")
    assert app.code[0].value == bodies.INSTALL
    assert {"MAML", "Fine-tuning"} <= {line.get("name") for line in painted(app)["figure"]["data"]}


def test_the_goal_of_a_view_that_drew_nothing_does_not_reach_the_next(monkeypatch):
    monkeypatch.setattr(bodies, "installed", lambda: False)
    app = visit(view="Locomotion", goal="-1")
    assert not widget(app, "View").set_value("Navigation").run().warning


@needs_mujoco
def test_a_bodys_label_is_the_speed_of_the_rollout_that_its_panel_plays():
    model = engine.load("cheetah-direction/finetune")
    practice = model.practise(1, 1, rollouts=5)
    picture = locomotion.picture(model.family, {Series.of("finetune"): practice}, 1)
    for stage in picture["learners"][0]["stages"]:
        centre = unpacked(stage["centre"])
        assert stage["score"] == f"{signed((centre[-1] - centre[0]) / 10, 2)} m/s"


def test_a_drag_leaves_the_shared_cache_alone():
    data, before = painted(visit()), cache._slot.cache_info().currsize
    assert fetch(page.NAVIGATION, "step", data, goal=[0.1, 0.1])["goal"] == [0.1, 0.1]
    assert cache._slot.cache_info().currsize == before
