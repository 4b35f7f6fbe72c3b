import numpy as np
import pytest
import torch

from engine import FewsightError
from engine.rl.rollouts import roll_out
from engine.tasks import FAMILIES
from engine.tasks.control import bodies
from engine.tasks.episode import EpisodeSpec
from engine.tasks.family import stream

needs_mujoco = pytest.mark.skipif(not bodies.installed(), reason="the mujoco extra is absent")


def played(name, goals, actions, rollouts=1, seed=0):
    """`actions` [time, actions] are taken in every task and rollout."""
    goals = torch.tensor(goals)
    world = FAMILIES[name].world(goals, rollouts, stream(seed))
    actions = torch.as_tensor(actions).float()
    return roll_out(world, len(actions), lambda t, *_: actions[t].expand(len(goals), rollouts, -1))


def test_a_walk_is_clipped_costs_its_distance_and_ends_at_the_goal():
    walks = played("navigation", [[0.2, 0.005], [0.0, 0.4]], [[5, 0]] * 4)
    assert walks.states[0, 0, :, 0].tolist() == pytest.approx([0, 0.1, 0.2, 0.2, 0.2])
    assert walks.alive[:, 0].tolist() == [[True, True, False, False], [True] * 4]
    assert walks.rewards[0, 0].tolist() == pytest.approx([-0.100125, -0.005, 0, 0], abs=1e-6)
    assert float(walks.rewards[1, 0, 2]) == pytest.approx(-0.5)


def test_arms_pay_at_their_odds():
    odds = [0.0, 0.2, 0.5, 0.9, 1.0]
    pulls = played("bandit", [odds], torch.eye(5), rollouts=20_000)
    assert pulls.rewards[0].mean(0).tolist() == pytest.approx(odds, abs=0.012)
    regret = FAMILIES["bandit"].regret(np.array(odds), pulls.actions[0, 0].numpy())
    assert regret == pytest.approx([1, 1.8, 2.3, 2.4, 2.4])


@pytest.mark.parametrize(
    ("name", "low", "high"),
    [
        ("navigation", -0.5, 0.5),
        ("bandit", 0, 1),
        ("cheetah-velocity", 0, 2),
        ("ant-velocity", 0, 3),
    ],
)
def test_goals_fill_the_published_ranges(name, low, high):
    goals = FAMILIES[name].episodes(4000, EpisodeSpec.fixed(1, 1), stream(0)).task
    assert [float(goals.min()), float(goals.max())] == pytest.approx([low, high], abs=0.01)


def test_directions_are_even():
    goals = FAMILIES["ant-direction"].episodes(4000, EpisodeSpec.fixed(1, 1), stream(0)).task
    assert set(goals.flatten().tolist()) == {-1, 1}
    assert abs(goals.mean()) < 0.05


@pytest.mark.parametrize("name", ["navigation", "bandit"])
def test_tensor_worlds_run_on_any_device(name):
    family = FAMILIES[name]
    world = family.world(torch.zeros(3, len(family.parameters), device="meta"), 4, stream(0))
    rewards = world.step(torch.zeros(3, 4, family.actions, device="meta"))
    assert (rewards.shape, rewards.device.type) == ((3, 4), "meta")


@needs_mujoco
@pytest.mark.parametrize(
    ("animal", "theirs", "effort", "bonus"),
    [("cheetah", "HalfCheetah-v5", 0.05, 0), ("ant", "Ant-v5", 0.005, 0.05)],
)
def test_a_body_moves_as_in_gymnasium(animal, theirs, effort, bonus, tmp_path, monkeypatch):
    import gymnasium

    monkeypatch.chdir(tmp_path)  # MuJoCo may leave a log
    family = FAMILIES[f"{animal}-direction"]
    actions = 0.6 * torch.rand(8, family.actions, generator=stream(1)) - 0.3
    ours = played(family.name, [[-1.0]], actions)
    simulator = gymnasium.make(theirs).unwrapped
    simulator.set_state(*np.split(ours.states[0, 0, 0].double().numpy(), [family.body.positions]))
    for time, action in enumerate(actions.numpy()):
        before = simulator.data.qpos[0]
        simulator.step(action)
        speed = (simulator.data.qpos[0] - before) / simulator.dt
        assert ours.states[0, 0, time + 1] == pytest.approx(simulator.state_vector(), abs=2e-3)
        reward = -speed + bonus - effort * (action**2).sum()
        assert float(ours.rewards[0, 0, time]) == pytest.approx(reward, abs=2e-3)


@needs_mujoco
def test_a_speed_task_costs_the_miss_either_way():
    runs = played("cheetah-velocity", [[0.0], [2.0]], torch.zeros(60, 6))
    assert runs.rewards[:, 0, -1].tolist() == pytest.approx([0, -2], abs=0.02)


@needs_mujoco
def test_an_ant_that_has_fallen_stays_still_and_earns_nothing():
    flailing = torch.randn(60, 8, generator=stream(2)).sign()
    runs = played("ant-direction", [[1.0]], flailing, rollouts=4)
    ended = ~runs.alive
    assert ended.any()
    assert not runs.rewards[ended].any()
    assert not runs.states.diff(dim=2)[ended].any()


@needs_mujoco
def test_rollouts_are_the_same_on_any_number_of_cores_and_leave_no_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    bodies._model.cache_clear()
    actions, runs = torch.randn(20, 6, generator=stream(3)), []
    for threads in (1, 3):
        monkeypatch.setattr(bodies.torch, "get_num_threads", lambda threads=threads: threads)
        herd = bodies.Herd(bodies.CHEETAH, 6, stream(0))
        assert herd.batch.nthread == threads
        for action in actions:
            herd.step(action.expand(6, -1), torch.ones(6, dtype=torch.bool))
        runs.append(herd.states())
    assert torch.equal(*runs)
    assert not list(tmp_path.iterdir())


@needs_mujoco
def test_a_cheetah_at_rest_stands_on_the_ground_with_a_level_torso():
    states = played("cheetah-direction", [[1.0]], torch.zeros(60, 6)).states[0, 0, -1:].numpy()
    [limbs] = bodies.CHEETAH.limbs(states)
    assert (limbs[..., 2].min(1) - bodies.CHEETAH.radii).min() == pytest.approx(0, abs=0.02)
    assert abs(limbs[0, 1] - limbs[0, 0]) == pytest.approx([1, 0, 0], abs=0.1)


def test_without_mujoco_the_error_gives_the_command(monkeypatch):
    monkeypatch.setattr(bodies, "installed", lambda: False)
    with pytest.raises(FewsightError, match=r"pip install .*\[mujoco\]"):
        FAMILIES["cheetah-velocity"].fingerprint()
