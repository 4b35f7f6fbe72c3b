import platform
import subprocess
import sys

import pytest

from engine.parallel import spread

pytestmark = pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="It tunes glibc.")

# It counts the pages that the system hands over, when the same memory is needed a second time.
FAULTS = """
import resource
for _ in range(3):
    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    blocks = [b"x" * 2**23 for _ in range(8)]
    del blocks
faults = resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before
"""
FEW = 16  # with huge pages of 2 MB, fresh memory would still take twice as many


def faults_after(code):
    script = f"{code}\n{FAULTS}\nprint(faults)"
    return int(subprocess.check_output([sys.executable, "-c", script], text=True).split()[-1])


def faults(_):
    exec(FAULTS, names := {})
    return names["faults"]


def test_importing_the_engine_leaves_a_callers_allocator_alone():
    assert faults_after("import engine.cli") > FEW


def test_a_command_reuses_the_memory_that_it_frees():
    assert faults_after("from engine.cli import app; app(['models'], standalone_mode=False)") < FEW


def test_so_do_the_processes_that_work_is_spread_over():
    assert max(spread(faults, [0, 1], workers=2)) < FEW
