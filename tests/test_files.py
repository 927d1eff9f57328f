import os
import signal
import subprocess
import sys

import pytest

from subtone.errors import UsageError
from subtone.files import atomic_write, check_output


def test_a_process_killed_mid_write_leaves_the_old_file(tmp_path):
    target = tmp_path / "labels.csv"
    target.write_text("old")
    program = """
import os, signal, sys
from subtone.files import atomic_write
with atomic_write(sys.argv[1]) as draft:
    draft.write_text("ha")
    os.kill(os.getpid(), signal.SIGKILL)
"""
    assert subprocess.run([sys.executable, "-c", program, target]).returncode == -signal.SIGKILL
    assert target.read_text() == "old"


def test_a_replaced_file_keeps_its_mode_and_its_links(tmp_path):
    target, link = tmp_path / "private.csv", tmp_path / "link.csv"
    target.touch(mode=0o600)
    link.symlink_to(target)
    with atomic_write(link) as draft:
        draft.write_text("new")
    assert link.is_symlink()
    assert target.read_text() == "new"
    assert target.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_an_output_cannot_be_an_input_under_another_name(tmp_path, link):
    (tmp_path / "in.csv").touch()
    link(tmp_path / "in.csv", tmp_path / "out.csv")
    with pytest.raises(UsageError, match="also an input"):
        check_output(tmp_path / "out.csv", [tmp_path / "in.csv"])
