"""Gymnasium's MuJoCo bodies, stepped many at a time."""

import logging
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from engine.errors import FewsightError

INSTALL = 'pip install "gymnasium[mujoco]" "mujoco>=4.2"'
ADVICE = "With Fewsight's environment active (`make run` keeps it in .venv), run:"
SUBSTEPS = 5  # of physics in a time step, as in Gymnasium
START_NOISE = 0.1


def installed() -> bool:
    """Tell whether Gymnasium and MuJoCo are installed, without importing them."""
    return all(map(find_spec, ("gymnasium", "mujoco")))


def check_installed() -> None:
    """Raise an error that says how to install Gymnasium and MuJoCo, if either is missing."""
    if not installed():
        raise FewsightError(f"Locomotion needs MuJoCo. {ADVICE} {INSTALL}")


@cache
def _model(file: str) -> Any:
    check_installed()
    import mujoco

    # Found without importing Gymnasium, whose MuJoCo module loads its renderers.
    package = find_spec("gymnasium")
    assert package and package.origin
    assets = Path(package.origin).parent / "envs" / "mujoco" / "assets"
    # By default MuJoCo logs warnings about Gymnasium's dated XML to a file in the user's folder.
    usual = mujoco.get_mju_user_warning()
    mujoco.set_mju_user_warning(logging.getLogger(__name__).debug)
    try:
        return mujoco.MjModel.from_xml_path(str(assets / file))
    finally:
        mujoco.set_mju_user_warning(usual)


@dataclass(frozen=True)
class Body:
    """Describes a MuJoCo body.

    A state is its joints' positions, forward distance first, and then their speeds.
    """

    file: str
    positions: int
    speeds: int
    motors: int
    unseen: int  # leading positions that locate it on the ground, which policies do not observe
    effort: float  # the control cost's weight on each motor's squared action
    heights: tuple[float, float] | None = None  # of the torso, outside which it has fallen

    def tilt(self, states: Tensor) -> Tensor:
        """Return one minus the cosine of the torso's lean: 0 when level, and 2 on its back."""
        if self.unseen == 1:  # it moves in a plane, so its pose is one angle
            return 1 - states[..., 2].cos()
        return 2 * states[..., 4:6].square().sum(-1)  # from the x and y of a unit quaternion

    @property
    def seconds(self) -> float:
        """The simulated duration of one time step."""
        return SUBSTEPS * _model(self.file).opt.timestep

    @property
    def radii(self) -> np.ndarray:
        """The radius of each limb's capsule."""
        model = _model(self.file)
        return model.geom_size[model.geom_bodyid > 0, 0]

    def limbs(self, states: np.ndarray) -> np.ndarray:
        """Return where each limb's two ends are in each state: [states, limbs, 2, xyz]."""
        model = _model(self.file)
        import mujoco

        data, ends = mujoco.MjData(model), []
        limbs = model.geom_bodyid > 0
        half_lengths = model.geom_size[limbs, 1]
        for state in states:
            data.qpos = state[: self.positions]
            mujoco.mj_kinematics(model, data)
            reach = data.geom_xmat[limbs, 2::3] * half_lengths[:, None]
            ends.append(data.geom_xpos[limbs, None] + np.stack([-reach, reach], 1))
        return np.array(ends)


class Herd:
    """Simulates many copies of one body in parallel, on as many cores as PyTorch may use."""

    def __init__(self, body: Body, size: int, generator: torch.Generator) -> None:
        model = _model(body.file)
        from mujoco.batch import Batch

        self.batch = Batch(model, size, nthread=torch.get_num_threads())
        self.positions, self.speeds, self.controls = map(self.batch.bind, ("qpos", "qvel", "ctrl"))
        shifts = 2 * torch.rand(size, body.positions, generator=generator) - 1
        self.positions[:] = model.qpos0 + START_NOISE * shifts.numpy()
        self.speeds[:] = START_NOISE * torch.randn(size, body.speeds, generator=generator).numpy()

    def states(self) -> Tensor:
        """Return each copy's positions and speeds: [copies, state]."""
        return torch.from_numpy(np.concatenate([self.positions, self.speeds], 1, dtype=np.float32))

    def step(self, actions: Tensor, moving: Tensor) -> None:
        """Apply `actions` [copies, motors] for one time step, to the copies marked as `moving`."""
        self.controls[:] = actions.cpu().numpy()
        self.batch.step(np.flatnonzero(moving.cpu().numpy()), nstep=SUBSTEPS)


CHEETAH = Body("half_cheetah.xml", positions=9, speeds=9, motors=6, unseen=1, effort=0.05)
ANT = Body("ant.xml", positions=15, speeds=14, motors=8, unseen=2, effort=0.005, heights=(0.2, 1.0))
