"""What is trained on a table, and for how long. Work is counted, never timed, so results repeat."""

import math

from pydantic import Field

from engine.recipes.schema import Recipe, Train, Tune
from engine.settings import Settings
from engine.tasks.columns import TableDescription
from engine.tasks.episode import EpisodeSpec
from engine.tasks.table import NAME

PLAIN = ("pooled", "offset", "gp", "finetune")  # no meta-learning; the simplest first
META = ("ebgp", "maml", "np")
METHODS = (*PLAIN, *META)
ITERATIONS = {"finetune": 2000, "maml": 2000, "np": 3000}  # shared out among the folds
QUERIES = 16


class Plan(Settings):
    """Holds the user's settings for comparing methods on a table."""

    shots: int = Field(3, ge=1, le=50, description="Rows that a new task starts with")
    forecast: bool = Field(False, description="They are its earliest rows, not random ones")
    effort: float = Field(1.0, gt=0, le=100, description="Multiplies the networks' training")
    seed: int = Field(0, ge=0, lt=2**31)

    @property
    def most_shots(self) -> int:
        """The size of the largest support set in training."""
        return max(10, 2 * self.shots)

    def recipe(self, method: str, table: TableDescription, folds: int) -> Recipe:
        """Return a method's recipe for one fold. The `folds` share its training iterations."""
        shape = EpisodeSpec(shots=(1, self.most_shots), queries=(QUERIES, QUERIES), favour_few=True)
        stages: list[Train | Tune] = [Tune(tasks=200 if method == "gp" else 500, shape=shape)]
        if method in ITERATIONS:
            train = Train(
                iterations=math.ceil(self.effort * ITERATIONS[method] / folds),
                tasks=16,
                # A neural process has a prior only if it has met empty support sets.
                shape=shape.changed(shots=(0, self.most_shots)) if method == "np" else shape,
                learning_rate=0.01,
                clip=1.0,
                patience=5,
                validation_tasks=500 // folds,
                validation_shape=EpisodeSpec.fixed(self.shots, QUERIES),
            )
            stages.insert(0, train)
        gain = 1 + 1.5 / len(table.inputs)
        network = {"input_gain": gain, "activation": "tanh", "bends": 2.0}  # standard deviations
        gradient = {"network": network, "steps": 3, "test_steps": 5, "step_size": 0.01}
        options = {"maml": gradient, "finetune": gradient, "np": {"width": 48, "input_gain": gain}}
        return Recipe(
            family=NAME,
            table=table,
            learner=method,
            options=options.get(method, {}),
            stages=tuple(stages),
            seed=self.seed,
        )
