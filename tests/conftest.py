import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def command():
    return [sys.executable, "-m", "reprise_bringup"]


@pytest.fixture(scope="session")
def reprise(command):
    """Runs the real command in a real process."""

    def run(*arguments, status=0, **environment):
        done = subprocess.run(
            [*command, *map(str, arguments)], capture_output=True, text=True, timeout=300, env=os.environ | environment
        )
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def bags(reprise, tmp_path_factory):
    folder = tmp_path_factory.mktemp("bags")
    (folder / "babbling").mkdir()  # Or that long bag would be recorded too.
    reprise("collect", "--moves", 25, "--out", folder)
    return folder


@pytest.fixture(scope="session")
def model():
    import torch

    from vwm_planner import PlannerModel

    torch.set_num_threads(1)
    return PlannerModel.load()


@pytest.fixture(scope="session")
def six_joint():
    return Path(__file__).parents[1] / "examples" / "six_joint.yaml"


@pytest.fixture
def in_browser(tmp_path):
    """A page as Chromium has it once loaded. The body's id has a 1 for each image that it could show."""
    if not shutil.which("chromium"):
        pytest.skip("needs chromium on PATH")

    def load(page):
        probe = "<script>onload=()=>document.body.id=[...document.images].map(i=>+(i.naturalWidth>0)).join('')</script>"
        (tmp_path / "alone.html").write_text(page.read_text() + probe)
        flags = "--headless --disable-gpu --no-first-run --disable-background-networking --disable-component-update"
        browser = ["chromium", *flags.split(), *["--no-sandbox"] * (os.geteuid() == 0), f"--user-data-dir={tmp_path}/p"]
        arguments = [*browser, "--dump-dom", (tmp_path / "alone.html").as_uri()]
        return subprocess.run(arguments, capture_output=True, text=True, timeout=60).stdout

    return load
