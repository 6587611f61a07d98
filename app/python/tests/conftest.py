"""Fixtures. The tests run the installed package against the program that the variable ESCARP names."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from sample_site import write_site

import escarp


@pytest.fixture(scope="session", autouse=True)
def own_folders(tmp_path_factory):
    """Keeps the tests away from the user's data, cache, display and running Escarps."""
    home = tmp_path_factory.mktemp("home")
    # A socket's path is at most about 100 bytes, which pytest's folders can pass.
    with tempfile.TemporaryDirectory(dir="/tmp") as sockets, pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(home))
        patch.setenv("XDG_DATA_HOME", str(home / "data"))
        patch.setenv("ESCARP_CACHE_DIR", str(home / "cache"))
        patch.setenv("ESCARP_SCRIPT_DIR", sockets)
        for name in ("DISPLAY", "WAYLAND_DISPLAY", "ESCARP_LOG"):
            patch.delenv(name, raising=False)
        yield


@pytest.fixture
def socket_folder(monkeypatch):
    """A folder in which only this test's Escarps are found."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        monkeypatch.setenv("ESCARP_SCRIPT_DIR", folder)
        yield Path(folder)


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    return write_site(tmp_path_factory.mktemp("site"))


@pytest.fixture(scope="session")
def running_scene():
    with escarp.start() as scene:
        yield scene


@pytest.fixture
def scene(running_scene, site):
    """The sample site, newly opened, in unlit colours."""
    running_scene.crs = None
    running_scene.open(site / "dem.asc", site / "roads.geojson", settings={"look.preset": "unlit", "look.fog": 0})
    return running_scene


@pytest.fixture
def display(monkeypatch):
    if not shutil.which("Xvfb"):
        pytest.skip("there is no Xvfb")
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "800x600x24", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        monkeypatch.setenv("DISPLAY", f":{server.stdout.readline().strip()}")
        yield os.environ["DISPLAY"]
        server.terminate()
