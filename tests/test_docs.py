"""The manual's examples run, and its links lead somewhere."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", ["README.md", "docs/api.md", "docs/uncertainty.md"])
def test_the_first_example_predicts(page):
    names = {}
    exec(blocks(page, "python")[0], names)
    assert names["p"].mean.shape == names["p"].std.shape == (2,)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_to_files_resolve(page):
    targets = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_a_learner_and_a_family_added_as_described_reach_the_pages(tmp_path):
    for package in ("engine", "dashboard"):
        shutil.copytree(ROOT / package, tmp_path / package)
    places = [("learners", "baseline.smoother", "Smoother"), ("tasks", "parabola", "PARABOLA")]
    sources = blocks("docs/extending.md", "python")
    for (folder, module, name), source in zip(places, sources, strict=True):
        package = tmp_path / "engine" / folder
        (package / f"{module.replace('.', '/')}.py").write_text(source, "utf-8")
        registry = (package / "__init__.py").read_text("utf-8")
        registry = registry.replace("\n    )\n}", f"\n        {name},\n    )\n}}")
        added = f"from engine.{folder}.{module} import {name}\n{registry}"
        (package / "__init__.py").write_text(added, "utf-8")
    commands = [shlex.split(line)[1:] for line in blocks("docs/extending.md", "sh")[0].splitlines()]
    script = f"""
from streamlit.testing.v1 import AppTest
from engine.cli import app

for command in {commands}:
    assert not app(command, standalone_mode=False)
for view in ("curves", "leaderboard"):
    page = AppTest.from_string(f"from dashboard.views.{{view}} import show; show()")
    page.query_params["family"] = "parabola"
    if view == "curves":
        page.query_params["learners"] = "smoother@mine"
    page.run(timeout=120)
    assert not page.exception and not page.warning, (page.exception, page.warning)
    charts = [str(chart.proto) for chart in page.get("bidi_component")]
    assert any("Kernel smoother" in chart for chart in charts), view
"""
    environment = os.environ | {"FEWSIGHT_HOME": str(tmp_path / "home")}
    run = subprocess.run(
        [sys.executable, "-c", script],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stderr
