"""A contributor who follows docs/extending.md sees the additions on the pages."""

import os
import shutil
import subprocess
import sys

from tests.docs.manual import ROOT, arguments, blocks, commands

PLACES = [("learners", "baseline.smoother", "Smoother"), ("tasks", "parabola", "PARABOLA")]
SCRIPT = """
from engine.cli import app
from pages import choose, open_page

for command in {commands}:
    assert not app(command, standalone_mode=False)


def opened(view, **link):
    page = open_page(view, **link)
    assert not page.exception and not page.warning, (page.exception, page.warning)
    return page


for view, link in {{"curves": {{"learners": "smoother@mine"}}, "leaderboard": {{}}}}.items():
    charts = opened(view, family="parabola", **link).get("bidi_component")
    assert any("Kernel smoother" in str(chart.proto) for chart in charts), view
assert not choose(choose(opened("train"), "Task family", "parabola"), "Learner", "smoother").error
"""


def test_a_learner_and_a_family_reach_curves_the_leaderboard_and_train(tmp_path):
    for package in ("engine", "dashboard"):
        shutil.copytree(ROOT / package, tmp_path / package)
    shutil.copy(ROOT / "tests/dashboard/views/pages.py", tmp_path)
    for (folder, module, name), source in zip(
        PLACES, blocks("extending.md", "python"), strict=True
    ):
        package = tmp_path / "engine" / folder
        (package / f"{module.replace('.', '/')}.py").write_text(source, "utf-8")
        registry = (package / "__init__.py").read_text("utf-8")
        registry = registry.replace("\n    )\n}", f"\n        {name},\n    )\n}}")
        added = f"from engine.{folder}.{module} import {name}\n{registry}"
        (package / "__init__.py").write_text(added, "utf-8")
    script = SCRIPT.format(commands=[arguments(line) for line in commands("extending.md")])
    run = subprocess.run(
        [sys.executable, "-c", script],
        cwd=tmp_path,
        env=os.environ | {"FEWSIGHT_HOME": str(tmp_path / "home")},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stderr
