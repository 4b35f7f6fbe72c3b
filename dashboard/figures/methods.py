"""The guide to the methods, written from the registry of learners."""

from typing import NamedTuple

from engine.learners import COUNTERPARTS, LEARNERS
from engine.learners.base import About


class Group(NamedTuple):
    """Holds the heading and one-line summary of a group of methods."""

    title: str
    gist: str


GROUPS = {
    "Optimisation": Group("Optimisation-based", "They adapt their weights by gradient steps."),
    "Model": Group("Model-based", "The examples change a network's memory or its output."),
    "Metric": Group("Metric-based", "They compare a query with the examples in a learned space."),
    "Neural process": Group("Neural processes", "One pass gives a distribution over functions."),
    "Reference": Group("References", "Classical methods, and the bounds on either side."),
}


def grouped() -> dict[str, list[About]]:
    """Return the learners' descriptions by group, leaving out empty groups."""
    abouts = [learner.about for learner in (*LEARNERS.values(), *COUNTERPARTS)]
    groups = {group: [about for about in abouts if about.group == group] for group in GROUPS}
    return {group: members for group, members in groups.items() if members}


def title(about: About) -> str:
    """Return a method's title, which says what it is for if it is another's counterpart."""
    if LEARNERS[about.name].about is about:
        return about.title
    if LEARNERS[about.name].about.kinds == about.kinds:
        return f"{about.title}, for continuous actions"
    return f"{about.title}, for {'control' if 'control' in about.kinds else 'classes'}"


def facts(about: About) -> dict[str, str]:
    """Return the facts that the guide lists for a method, by label, leaving out empty ones."""
    found = {
        "Choose it when": about.use_when,
        "A step is": f"{about.step}." if about.step else "",
        "Its bands come from": f"{about.uncertainty}." if about.uncertainty else "",
        "It depends on": _orders(about),
        "Source": f"{about.paper}.",
    }
    return {name: text for name, text in found.items() if text}


def _orders(about: About) -> str:
    classes = "the order of the classes, whose number is limited when it is built"
    orders = ["the order of the examples"] * about.example_order_matters
    orders += [classes] * about.class_order_matters
    return f"{', and '.join(orders)}." if orders else ""


def markdown() -> str:
    """Return the content of docs/methods.md."""
    blocks = [
        "# The methods",
        "**Methods** in the dashboard's header shows this guide. Both come from each learner's\n"
        "`About`; after changing one, `python -m dashboard.figures.methods > docs/methods.md`.",
    ]
    for group, members in grouped().items():
        blocks += [f"## {GROUPS[group].title}", GROUPS[group].gist]
        for about in members:
            listed = "\n".join(f"- **{name}:** {text}" for name, text in facts(about).items())
            rule = f"```math\n{about.rule}\n```"
            blocks += [f"### {title(about)} (`{about.name}`)", about.idea, rule, listed]
    return "\n\n".join(blocks)


if __name__ == "__main__":
    print(markdown())
