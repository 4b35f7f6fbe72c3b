"""The layers themselves are contracts in pyproject.toml, which `make lint` checks."""

import subprocess
import sys


def test_the_command_line_starts_without_the_heavy_libraries():
    script = "import sys, dashboard.cli; print({'torch', 'streamlit', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
