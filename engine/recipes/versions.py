"""Reading the recipes and weights of format 1, which had other names and fewer options."""

from typing import Any, TypeVar

Options = dict[str, Any]
Value = TypeVar("Value")

RENAMED_OPTIONS = {
    "foresight": "gae_lambda",
    "hindsight": "dice_lambda",
    "anchor": "kl_coefficient",
    "curiosity": "entropy_coefficient",
    "sharpness": "logit_scale",
    "waves": "fourier_features",
}
RENAMED_WEIGHTS = {
    "log_sharpness": "log_logit_scale",
    "waves.frequencies": "fourier.frequencies",
    "clock": "step",  # of a checkpoint's optimiser
}
# Options that format 1 lacked, at the values that say what its models do.
IMPLIED: dict[str, Options] = {
    "llama": {"band": "gauss-newton"},
    "lstm-optimiser": {"residual": True, "judged_on": "query"},
    "policy-optimiser": {"judged_on": "query"},
    "meta-critic": {"critic": "quadratic", "actor_optimiser": "sgd"},
    "meta-lstm": {"head_only": True},
    "matching": {"full_context": False},
    "relation": {"residual": True, "hidden": 32},
    "mann": {"batch_norm": True},
    "statistician": {"describes": "embeddings"},
}
PRETRAINED = "@pretrained"
# The shipped models whose weights now have that variant.
MOVED_TO_PRETRAINED = {
    f"{family}/{learner}"
    for family in ("omniglot", "mini-imagenet")
    for learner in ("finetune", "nearest", "protonet", "maml")
}


def upgraded(learner: str, options: Options) -> Options:
    """Spell options of either format as they are spelled today."""
    # Every learner in IMPLIED had one of the old names. Beside a new one, it is only an alias.
    if options.keys() & {"guarded", "sharpness"} and not options.keys() & {
        "line_search",
        "logit_scale",
    }:
        options = IMPLIED.get(learner, {}) | options
    renamed = {new: options[old] for old, new in RENAMED_OPTIONS.items() if old in options}
    options = {k: value for k, value in options.items() if k not in RENAMED_OPTIONS} | renamed
    if "guarded" in options:
        options |= {"line_search": options.pop("guarded"), "safety_net": False}
    return options


def upgraded_start(start: str | None, network_kind: str | None) -> str | None:
    """Follow a model that has moved, if the recipe's network is the one that moved with it."""
    stored = network_kind == "conv4"
    return f"{start}{PRETRAINED}" if stored and start in MOVED_TO_PRETRAINED else start


def upgraded_weights(state: dict[str, Value]) -> dict[str, Value]:
    """Give stored tensors the names that they have today."""
    return {RENAMED_WEIGHTS.get(name, name): value for name, value in state.items()}


def as_hashed(recipe: dict[str, Any]) -> dict[str, Any]:
    """Spell a recipe as format 1 did, if it could, so that its keys and checkpoints stay valid."""
    former = {new: old for old, new in RENAMED_OPTIONS.items()}
    options = {former.get(name, name): value for name, value in recipe["options"].items()}
    implied = IMPLIED.get(recipe["learner"], {})
    if "line_search" in options:
        implied = implied | {"safety_net": False}
    if implied.items() <= options.items():
        former = {"line_search": "guarded"}
        options = {former.get(k, k): value for k, value in options.items() if k not in implied}
    # The key covers the starting weights themselves, so their name need not tell them apart.
    start = recipe["start_from"] and recipe["start_from"].removesuffix(PRETRAINED)
    return recipe | {"options": options, "start_from": start}
