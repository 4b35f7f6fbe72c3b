"""Recipes for the neural processes on curves. Those of a family have the same processor time."""

from collections.abc import Iterator
from typing import Any

from engine.recipes.curves import GAINS
from engine.recipes.schema import Recipe, Train, Tune
from engine.tasks.episode import EpisodeSpec

# Outer steps of 32 tasks: what one core does in nine minutes on gp-rbf, and in two on the others.
ON_SINES = {"np": 20_000, "cnp": 25_000, "anp": 6600, "convcnp": 13_000, "tnp": 5000}
ITERATIONS = {
    "waves": {"np": ON_SINES["np"]},
    "sinusoid": ON_SINES,
    "amplitude": {"np": ON_SINES["np"]},
    "sine-line": ON_SINES,
    "gp-rbf": {"np": 50_000, "cnp": 95_000, "anp": 31_000, "convcnp": 29_000, "tnp": 21_000},
}
LATENT = ("np", "anp")

NOTES = {
    "np": "Its encoder is also told how many points there are.",
    "cnp": "Its decoder is also told how many points there are.",
    "anp": "It trains with many targets and mostly few points, where its latent has work to do.",
    "convcnp": "Its U-Net runs on a ring, so that no edge gives a position away.",
    "tnp": "Unlike the published TNP-D, it is smaller, predicts a mixture of three Gaussians and, "
    "on random curves, biases attention towards nearby points.",
}


def _options(family: str, learner: str) -> dict[str, Any]:
    rough = family == "gp-rbf"
    # One latent is enough for an amplitude, and can be a slider.
    latents = {"amplitude": 1, "gp-rbf": 32}.get(family, 8)
    options: dict[str, dict[str, Any]] = {
        "np": {
            "width": 128 if rough else 96,
            "latents": latents,
            "fourier_features": 16 if rough else None,
        },
        "cnp": {"width": 96, "fourier_features": 16 if rough else None},
        "anp": {"width": 64, "latents": 16},
        "convcnp": {"width": 32, "levels": 5 if rough else 4},
        "tnp": {"width": 48, "components": 3, "local": rough},
    }
    return GAINS[family] | options[learner]


def _recipes(family: str) -> Iterator[Recipe]:
    rough = family == "gp-rbf"
    shape = EpisodeSpec(shots=(0, 46 if rough else 30), queries=(24, 24), favour_few=not rough)
    tune = Tune(tasks=6000, shape=shape.changed(shots=(1, 50), favour_few=True))
    for learner, iterations in ITERATIONS[family].items():
        train = Train(
            iterations=iterations,
            tasks=32,
            # With few targets or many points, attention explains everything and z is ignored.
            shape=shape.changed(queries=(48, 48), favour_few=True) if learner == "anp" else shape,
            learning_rate=5e-3,
            clip=1.0,
            weight_decay=0.01,
            dense_muon=True,
            validations=0,
        )
        options = _options(family, learner)
        fourier = learner in ("anp", "tnp") or options.get("fourier_features")
        yield Recipe(
            family=family,
            learner=learner,
            options=options,
            stages=(train, tune) if learner in LATENT else (train,),
            note=NOTES[learner] + " Inputs are also encoded as Fourier features." * bool(fourier),
        )


RECIPES = tuple(recipe for family in ITERATIONS for recipe in _recipes(family))
