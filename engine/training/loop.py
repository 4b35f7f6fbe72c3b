"""The outer loop of meta-training, which all learners share."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import torch
from torch import distributed

from engine.device import hardware
from engine.errors import FewsightError, Stopped
from engine.learners.base import MetaLearner
from engine.learners.control.base import Agent
from engine.models.store import on_cpu
from engine.progress import Progress, silent
from engine.recipes.schema import Recipe, Train, Tune
from engine.seeding import seed_globally
from engine.tasks.episode import Episodes, EpisodeSpec, in_chunks, tree_map
from engine.tasks.family import stream
from engine.threads import one_thread
from engine.training.batches import Batches
from engine.training.checkpoint import Checkpoint
from engine.training.ranks import by_leader, together
from engine.training.reinforcing import reinforcing
from engine.training.shrinking import shrink_step_sizes
from engine.training.step import MetaStep
from engine.training.stepper import build_stepper, choose_mode, is_pure, is_small

REPORT_SECONDS = 0.25
CHECKPOINT_SECONDS = 5.0


@dataclass(frozen=True)
class TrainingState:
    """Holds the current state of a run, for a monitor to draw or print."""

    done: int  # iterations, over all stages
    total: int
    seconds: float  # spent so far, before any interruptions too
    loss: float
    validation_loss: float | None  # set only when it has just been measured
    skipped: int  # batches so far whose gradient was not finite
    learner: MetaLearner  # holds the current weights; valid only during the call


Monitor = Callable[[TrainingState], None]


class Trainer:
    """Takes a learner through a recipe's stages, from where its checkpoint left off."""

    def __init__(
        self,
        recipe: Recipe,
        learner: MetaLearner,
        device: torch.device,
        path: Path | None = None,  # of its checkpoint; None leaves nothing on disk
        *,
        progress: Progress = silent,
        monitor: Monitor | None = None,
    ) -> None:
        self.recipe, self.learner, self.device = recipe, learner.to(device).eval(), device
        self.path, self.progress, self.monitor = path, progress, monitor
        self.rank = distributed.get_rank() if together() else 0
        self.ranks = distributed.get_world_size() if together() else 1
        self._follow_leader(lambda: Checkpoint.read(path, learner.state_dict()))
        self.began = time.monotonic() - self.checkpoint.position.seconds
        self.processor_began = time.process_time() - self.checkpoint.position.processor_seconds
        self.lengths = [s.iterations if isinstance(s, Train) else 0 for s in recipe.stages]

    @property
    def seconds(self) -> float:
        """The run's wall-clock time so far, including that before any interruption."""
        return time.monotonic() - self.began

    @property
    def processor_seconds(self) -> float:
        """The run's CPU time, summed over threads. A busy machine does not inflate it."""
        return time.process_time() - self.processor_began

    def run(self) -> None:
        """Run the remaining stages, and leave the resulting weights in the learner."""
        for index in range(self.checkpoint.position.stage, len(self.recipe.stages)):
            stage = self.recipe.stages[index]
            if isinstance(stage, Train):
                with one_thread(is_small(self.learner, stage)):
                    self._note_machine()
                    self._train(stage, index)
            self._follow_leader(partial(self._conclude, stage))
        # A recipe may have nothing to train, and checkpoints of earlier formats name no machine.
        if not self.checkpoint.position.hardware:
            self._note_machine()

    def _note_machine(self) -> None:
        ranks = f" × {self.ranks}" * (self.ranks > 1)
        self.checkpoint.position.ran_on(hardware(self.device) + ranks, torch.__version__)

    def _follow_leader(self, checkpoint: Callable[[], Checkpoint]) -> None:
        self.checkpoint: Checkpoint = by_leader(checkpoint)
        self.learner.load_state_dict(self.checkpoint.learner)

    def _conclude(self, stage: Train | Tune) -> Checkpoint:
        """Tune, or restore the best validated weights, and save the next stage's checkpoint."""
        self.learner.eval()
        if isinstance(stage, Tune):
            with torch.no_grad():
                validation = self._validation_episodes(stage.tasks, stage.shape)
                if stage.shrink:
                    shrink_step_sizes(self.learner, validation)
                else:
                    self.learner.tune(validation)
        elif self.checkpoint.best:
            self.learner.load_state_dict(self.checkpoint.best)
        self.checkpoint = Checkpoint(self.checkpoint.position.next_stage(self.checkpoint.skipped))
        self._save()
        return self.checkpoint

    def _train(self, stage: Train, index: int) -> None:
        if stage.tasks < self.ranks:
            raise FewsightError(f"{self.ranks} ranks cannot share {stage.tasks} tasks.")
        if stage.patience and self.ranks > 1:
            raise FewsightError("Early stopping (patience) needs a single process.")
        learner, position = self.learner, self.checkpoint.position
        step = MetaStep(learner, stage)
        stored = {name: value.to(self.device) for name, value in self.checkpoint.optimiser.items()}
        state = step.start()._replace(**stored)
        seed = (self.recipe.seed, index)
        batches = Batches(learner, stage, seed, self.device, self.rank, self.ranks)
        learner.train()
        example = next(batches.block(0))
        if isinstance(learner, Agent):
            stepper = reinforcing(learner, stage, self.ranks, state, example)
        else:
            stepper = build_stepper(step, choose_mode(step, self.device), state, example)
        validation = self._validation_episodes(
            stage.validation_tasks, stage.validation_shape or stage.shape
        )
        marks = {stage.iterations * n // stage.validations for n in range(1, stage.validations + 1)}
        pure = is_pure(learner)
        reported = saved = self.seconds
        while position.iteration < stage.iterations:
            for batch in batches.block(position.iteration):
                # Checked before the step, so that a run resumed at this point also stops here.
                if stage.patience and position.stale >= stage.patience:
                    return
                if not pure:  # so that dropout resumes as batches do
                    seed_globally(number := stream(seed, position.iteration).initial_seed())
                    torch.manual_seed(number)  # on accelerators too
                state = stepper(state, batch)
                position.iteration += 1
                due = position.iteration in marks or position.iteration == stage.iterations
                if self.rank or (not due and self.seconds < reported + REPORT_SECONDS):
                    continue
                step.publish(state.weights)
                self.checkpoint.optimiser = state._asdict()
                learner.eval()
                score = self._validate(validation) if position.iteration in marks else None
                self._report(float(state.loss), score)
                learner.train()
                reported = self.seconds
                if reported > saved + CHECKPOINT_SECONDS:
                    self._save()
                    saved = self.seconds

    def _validation_episodes(self, tasks: int, shape: EpisodeSpec) -> Episodes:
        generator = stream("validation", self.recipe.seed)
        episodes = self.learner.family.episodes(tasks, shape, generator, "validation")
        return tree_map(lambda tensor: tensor.to(self.device), episodes)

    @torch.no_grad()
    def _validate(self, episodes: Episodes) -> float:
        losses = [self.learner.validation_loss(chunk) for chunk in in_chunks(episodes)]
        loss, position = float(torch.cat(losses).mean()), self.checkpoint.position
        position.stale += 1
        if math.isfinite(loss) and (position.best_loss is None or loss <= position.best_loss):
            position.best_loss, position.stale = loss, 0
            self.checkpoint.best = on_cpu(self.learner.state_dict())
        return loss

    def _report(self, loss: float, score: float | None) -> None:
        position = self.checkpoint.position
        done = sum(self.lengths[: position.stage]) + position.iteration
        total, skipped = sum(self.lengths), self.checkpoint.skipped
        try:
            if self.monitor:
                self.monitor(
                    TrainingState(done, total, self.seconds, loss, score, skipped, self.learner)
                )
            self.progress(done, total, f"Training {self.recipe.name}")
        except Stopped:
            self._save()
            raise

    def _save(self) -> None:
        self.checkpoint.position.seconds = self.seconds
        self.checkpoint.position.processor_seconds = self.processor_seconds
        self.checkpoint.learner = on_cpu(self.learner.state_dict())
        if self.path:
            self.checkpoint.write(self.path)
