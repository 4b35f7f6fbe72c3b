"""Data flows one way: tasks, learners, training and evaluation, figures, views."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
ABOVE_LEARNERS = ("engine.training", "engine.evaluation", "engine.store", "engine.model")
FORBIDDEN = {
    "engine": ("streamlit", "plotly", "dashboard", "higher", "torchopt", "jax", "pickle"),
    "engine/tasks": ("engine.networks", "engine.learners", *ABOVE_LEARNERS),
    "engine/networks": ("engine.learners", *ABOVE_LEARNERS),
    "engine/learners": ABOVE_LEARNERS,
    "dashboard/figures": ("streamlit", "dashboard.views", "dashboard.components"),
    "dashboard/views": ("torch",),
}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("folder", FORBIDDEN)
def test_a_layer_imports_nothing_from_those_above_it(folder):
    files = list((ROOT / folder).rglob("*.py"))
    banned = tuple(f"{name}." for name in FORBIDDEN[folder])
    assert files
    assert not [(p.name, n) for p in files for n in imports(p) if f"{n}.".startswith(banned)]


def test_the_command_line_starts_without_the_heavy_libraries():
    script = "import sys, dashboard.cli; print({'torch', 'streamlit', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
