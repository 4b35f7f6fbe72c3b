"""The findings that release 0.1.0 wrote still open. Never edit the folder `1-studies`."""

import json
import shutil
from pathlib import Path

import pytest

from engine.studies import STUDIES
from engine.studies.records import Findings, findings_path
from engine.studies.running import latest

RELEASED = sorted((Path(__file__).parent / "1-studies").iterdir())


@pytest.mark.parametrize("path", RELEASED, ids=lambda path: path.stem)
def test_released_findings_open_whole_and_are_not_taken_for_todays(path, home):
    found, study = Findings.read(path), STUDIES[path.stem]
    assert found.model_dump(mode="json") == json.loads(path.read_bytes()) | {"format": 2}
    # They came from other learners, so neither the page nor `--reuse` may take them.
    assert not found.runs.keys() & {trial.key() for trial in study.trials()}
    shutil.copytree(path.parent, home / "studies")
    assert latest(study) == Findings.read(findings_path(study.name, shipped=True))
