"""What every agent promises, and what the shipped ones reach on tasks that nothing was tuned on."""

import copy
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import pytest
import torch

import engine
from engine import FewsightError
from engine.leaderboard.results import current_result
from engine.learners import learners_for
from engine.networks.recurrent import read_masked
from engine.tasks import FAMILIES
from engine.tasks.control import bodies
from engine.tasks.episode import EpisodeSpec
from engine.tasks.family import stream

GOALS = {"navigation": [0.3, -0.2], "bandit": [0.1, 0.3, 0.9, 0.5, 0.2]}
AGENTS = [f"{family}/{name}" for family in GOALS for name in learners_for(FAMILIES[family])]
needs_mujoco = pytest.mark.skipif(not bodies.installed(), reason="the mujoco extra is absent")


@pytest.fixture(params=AGENTS)
def model(request):
    return engine.load(request.param, device="cpu")


def test_practice_repeats_by_seed_in_any_thread_and_changes_nothing(model):
    goal, before = GOALS[model.family.name], copy.deepcopy(model.learner.state_dict())
    random = torch.get_rng_state()
    with ThreadPoolExecutor(3) as pool:
        first, again, other = pool.map(
            lambda seed: model.practise(goal, 1, rollouts=8, seed=seed), (0, 0, 1)
        )
    assert np.array_equal(first.actions, again.actions)
    assert not np.array_equal(first.actions, other.actions)
    assert len(first.returns) == (2 if model.learner.about.step else 1)
    assert all(torch.equal(v, before[k]) for k, v in model.learner.state_dict().items())
    assert torch.equal(random, torch.get_rng_state())


def test_only_the_oracle_acts_on_the_goal_before_any_reward(model):
    goal = np.array(GOALS[model.family.name])
    first, second = (model.practise(g, 0, rollouts=8).actions[0, :, 0] for g in (goal, goal[::-1]))
    assert np.array_equal(first, second) != model.learner.about.oracle


def test_a_task_is_not_affected_by_the_others_in_its_batch(model):
    goal = torch.tensor(GOALS[model.family.name])

    def returns(neighbour):
        with torch.no_grad():
            *_, last = model.learner.practise(torch.stack([goal, neighbour]), 200, 1, stream(0))
        return float(last.returns()[0])

    # Thompson's draws for one task use up random numbers that depend on the others.
    slack = 0.6 if "thompson" in model.name else 1e-4
    assert returns(goal) == pytest.approx(returns(goal.flip(0) / 2), abs=slack)


def test_maml_finds_new_goals_in_one_update_and_fine_tuning_lags():
    goals = np.random.default_rng(0).uniform(-0.5, 0.5, (10, 2))
    maml, rival = (
        np.median([model.practise(goal, seed=n).returns for n, goal in enumerate(goals)], 0)
        for model in map(engine.load, ("navigation/maml", "navigation/finetune"))
    )
    assert maml[0] < -25
    assert maml[1] > -9 and maml[3] > -5
    assert maml[1] > rival[1]


def test_only_the_gradient_changes_mamls_action_noise():
    agent, goals = engine.load("navigation/maml", device="cpu").learner, torch.tensor([[0.3, 0.2]])
    start = agent.start(goals)
    tried = agent.act(start, goals, 40, stream(0))
    grads = agent.grads(start, tried, agent.inner_advantages(tried))
    step = agent.moved(start, grads, 0)["noise"] - start["noise"]
    torch.testing.assert_close(step, agent.log_rates["noise"][0].exp() * grads["noise"])
    assert (step < 0).all() and agent.departures == []
    assert engine.load("navigation/maml@settling").learner.departures


def test_rl2_finds_a_goal_sooner_the_second_time():
    model = engine.load("navigation/rl2", device="cpu")
    goals = np.random.default_rng(0).uniform(-0.5, 0.5, (8, 2))
    first, second = np.mean([model.practise(goal, 1).returns for goal in goals], 0)
    assert -5 < first < 1.5 * second


def test_rl2_is_trained_on_the_very_policy_that_acted():
    """Replayed as one sequence with the waiting cut out, its actions are unit normal draws."""
    agent = engine.load("navigation/rl2", device="cpu").learner
    [batch] = agent.gather(agent.family.episodes(64, EpisodeSpec.fixed(1, 2), stream(0)))
    trials = batch.rollouts
    outputs = read_masked(agent.memory, trials.states.flatten(0, 1), trials.alive.flatten(0, 1))
    mean, log_noise = agent.policy(outputs.unflatten(0, (64, 2)))
    draws = ((trials.actions - mean) / log_noise.exp())[trials.alive]
    assert float(draws.std()) == pytest.approx(1, abs=0.05)
    assert (trials.states[..., -1] * trials.alive).sum(2).eq(4).all()  # each trial's episodes


@pytest.mark.parametrize("family", ["cheetah-direction", "ant-direction"])
def test_a_bodys_tilt_is_one_minus_the_cosine_of_its_lean(family):
    family = FAMILIES[family]
    states = torch.zeros(3, 1, family.body.positions + family.body.speeds)
    angles = torch.tensor([0.0, 1.0, 1.1])[:, None]
    if family.body is bodies.ANT:  # a quaternion about the y axis
        states[..., 3], states[..., 5] = (angles / 2).cos(), (angles / 2).sin()
    else:
        states[..., 2] = angles
    torch.testing.assert_close(family.tilt(states), 1 - angles.cos())
    assert family.upright(states).tolist() == [True, True, False]


@needs_mujoco
@pytest.mark.parametrize("name", ["maml", "oracle"])
@pytest.mark.parametrize(
    ("family", "goal"),
    [("cheetah-direction", 1), ("cheetah-direction", -1), ("cheetah-velocity", 1.6)],
)
def test_the_cheetah_stays_upright_before_and_after_adapting(family, goal, name):
    model = engine.load(f"{family}/{name}")
    states = torch.from_numpy(model.practise(goal, 2, seed=5).states)
    assert model.family.upright(states).float().mean() >= 0.9


def test_rl2_remembers_earlier_episodes_and_treats_arms_alike():
    agent = engine.load("bandit-long/rl2", device="cpu").learner
    pulled = torch.eye(5)[[2] * 6 + [0, 1, 3, 4] * 3][None, None]
    early_wins = torch.tensor([1.0] * 6 + [0.0] * 12)[None, None]
    remembered = agent.logits(pulled, early_wins)[0][0, 0, -1]
    assert remembered.softmax(0)[2] > 0.9
    assert agent.logits(pulled, 0 * early_wins)[0][0, 0, -1].softmax(0)[2] < 0.2
    order = [3, 0, 4, 2, 1]
    shuffled = agent.logits(pulled[..., order], early_wins)[0][0, 0, -1]
    assert torch.allclose(shuffled, remembered[order], atol=1e-4)


def test_no_strategy_is_recorded_above_the_exact_optimum():
    @cache
    def best(arms, pulls):
        """By dynamic programming over each arm's wins and losses."""
        values = [0.0]
        for index, (wins, losses) in enumerate(arms if pulls else ()):
            rest, chance = arms[:index] + arms[index + 1 :], wins / (wins + losses)
            won, lost = (
                best(tuple(sorted([*rest, arm])), pulls - 1)
                for arm in ((wins + 1, losses), (wins, losses + 1))
            )
            values.append(chance * (1 + won) + (1 - chance) * lost)
        return max(values)

    optimum = best(((1, 1),) * 5, 10)
    scores = {
        name: current_result(engine.load(name).card).rows[0].scores["return"]
        for name in AGENTS
        if name.startswith("bandit/")
    }
    assert all(score.mean < optimum + 2 * score.margin for score in scores.values())
    assert scores["bandit/rl2"].mean > optimum - 0.1


@needs_mujoco
@pytest.mark.parametrize("way", [-1, 1])
def test_one_update_sends_the_cheetah_the_asked_way(way):
    model = engine.load("cheetah-direction/maml")
    before, after = model.family.speed(model.practise(way, 1, seed=11).states).mean(1)
    assert way * after > max(1, way * before)


@pytest.mark.parametrize(
    ("name", "arguments", "cause"),
    [
        ("navigation/maml", {"goal": [0.1]}, "one number for each of: x, y"),
        ("navigation/maml", {"goal": [0, float("nan")]}, "within ±1000"),
        ("navigation/maml", {"goal": "left"}, "made of numbers"),
        ("navigation/maml", {"goal": [0, 0], "steps": -1}, "steps"),
        ("navigation/maml", {"goal": [0, 0], "rollouts": 10**7}, "limit is 2,000,000"),
        ("bandit/rl2", {"goal": [0, 0, 0, 0, 1.5]}, "from 0 to 1"),
        ("cheetah-direction/maml", {"goal": 0.5}, "1 for forward"),
        ("sinusoid/maml", {"goal": [0, 0]}, "learns from examples"),
    ],
)
def test_a_bad_request_names_its_cause(name, arguments, cause):
    with pytest.raises(FewsightError, match=cause):
        engine.load(name).practise(**arguments)


def test_an_agent_refuses_examples():
    with pytest.raises(FewsightError, match=r"practise\(goal\)"):
        engine.load("navigation/maml").adapt([0], [0])
