import torch

from engine.recipes.schema import Recipe, Train
from engine.training.loop import Trainer


def test_training_stops_once_validation_stalls_and_keeps_the_best_weights(monkeypatch):
    stage = Train(iterations=20, tasks=2, validation_tasks=2, patience=2)
    recipe = Recipe(family="sinusoid", learner="finetune", stages=(stage,))
    learner, losses, seen = recipe.build(), iter([3.0, 4.0, 2.0, 5.0, 6.0, 1.0]), {}
    monkeypatch.setattr(learner, "validation_loss", lambda _: torch.tensor([next(losses)]))

    def report(progress):
        if progress.validation_loss:
            seen[progress.done] = learner.network.initial["head_bias"].item()

    Trainer(recipe, learner, torch.device("cpu"), monitor=report).run()
    assert list(seen) == [2, 4, 6, 8, 10]
    assert learner.network.initial["head_bias"].item() == seen[6] != seen[10]
