"""Starting, finding and ending Escarp, and who can connect to it."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from sample_site import TIMEOUT_S, X, Y, wait_until

import escarp

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout.strip()
    return bool(state) and not state.startswith("Z")


@contextlib.contextmanager
def run_escarp(*arguments):
    with subprocess.Popen([os.environ["ESCARP"], *arguments], stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def test_closing_a_scene_ends_its_process_and_removes_its_socket(site, socket_folder):
    with escarp.start(site / "dem.asc") as scene:
        assert [(found.pid, found.title) for found in escarp.instances()] == [(scene.pid, "dem")]
        events = scene.listen()
    assert not is_running(scene.pid) and not any(socket_folder.iterdir())
    assert list(events) == []
    with pytest.raises(escarp.ClosedError):
        scene["look.fog"]


def test_escarp_ends_when_python_is_killed_during_a_long_job(site):
    code = (
        "import escarp, sys; scene = escarp.start(sys.argv[1]); print(scene.pid, flush=True);"
        "scene.render(size=(8000, 8000))"
    )
    with subprocess.Popen([sys.executable, "-c", code, site / "dem.asc"], stdout=subprocess.PIPE) as python:
        pid = int(python.stdout.readline())
        assert is_running(pid)
        python.kill()
    wait_until(lambda: not is_running(pid))


def test_an_interrupted_call_is_cancelled_and_the_scene_goes_on(scene):
    def interrupt(*_):
        raise KeyboardInterrupt

    old_handler = signal.signal(signal.SIGALRM, interrupt)
    with pytest.raises(KeyboardInterrupt):
        signal.setitimer(signal.ITIMER_REAL, 0.3)
        scene.render(size=(8000, 8000))
    signal.signal(signal.SIGALRM, old_handler)
    assert scene.height(X, Y) == 100


def test_a_notebook_cell_that_closes_nothing_can_run_more_often_than_there_are_connections(scene):
    for _ in range(80):
        fleet, events = scene.add_fleet("cars"), scene.listen()
    fleet.move([(X, Y)])
    assert events.get(timeout=0) is None


def test_a_failure_to_start_says_why_and_leaves_nothing(socket_folder):
    with pytest.raises(escarp.StartError, match="cannot find the program"):
        escarp.start(program=socket_folder / "none")
    with pytest.raises(escarp.FileError, match=r"missing\.tif"):
        escarp.start("missing.tif")
    if sys.platform == "linux":
        with pytest.raises(escarp.StartError, match="the window cannot open"):
            escarp.start(window=True)
    assert not any(socket_folder.iterdir())


def test_only_an_escarp_that_allows_scripts_is_found_and_it_outlives_them(site, socket_folder):
    with socket.socket(socket.AF_UNIX) as stale:
        stale.bind(str(socket_folder / "1-1.sock"))
    share = ["share", site / "dem.asc", "--listen", "127.0.0.1:0", "--json"]
    with run_escarp(*share) as without_scripts:
        assert "script_address" not in json.loads(without_scripts.stdout.readline())
        with pytest.raises(escarp.StartError, match="no Escarp allows scripts"):
            escarp.attach()
    with run_escarp(*share, "--allow-scripts") as process:
        report = json.loads(process.stdout.readline())
        with escarp.attach() as scene:
            assert scene.sharing.invitation == report["invitation"]
        with escarp.attach(report["script_address"]) as scene:
            process.kill()
            process.wait()
            with pytest.raises(ConnectionError, match="Escarp has ended"):
                scene.status()
    assert escarp.instances() == []


@on_linux
def test_a_scene_with_no_window_has_no_network_socket_until_it_is_shared(site):
    def network_sockets():
        files = Path(f"/proc/{scene.pid}/fd").iterdir()
        links = {file.readlink().name for file in files if file.exists()}
        tables = [Path("/proc/net", name) for name in ("tcp", "tcp6", "udp", "udp6")]
        rows = [row.split() for table in tables if table.exists() for row in table.read_text().splitlines()[1:]]
        return [row for row in rows if f"socket:[{row[9]}]" in links]

    with escarp.start(site / "dem.asc") as scene:
        assert network_sockets() == []
        scene.sharing.share(listen="127.0.0.1:0")
        assert network_sockets() != []


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another account")
def test_another_account_cannot_connect_even_if_the_permissions_are_loosened(site, socket_folder):
    code = """
import os, socket, sys
os.setuid(65534)
with socket.socket(socket.AF_UNIX) as connection:
    try:
        connection.connect(sys.argv[1])
        connection.sendall(b'{"jsonrpc": "2.0", "id": 1, "method": "set", "params": {"values": {"look.fog": 3}}}\\n')
        print(connection.recv(1000).decode() or "closed")
    except PermissionError:
        print("denied")
    except ConnectionError:
        print("closed")
"""
    with escarp.start(site / "dem.asc") as scene:
        (address,) = socket_folder.iterdir()
        assert subprocess.check_output([sys.executable, "-c", code, address], text=True) == "denied\n"
        socket_folder.chmod(0o777)
        address.chmod(0o777)
        assert subprocess.check_output([sys.executable, "-c", code, address], text=True) == "closed\n"
        assert scene["look.fog"] == 1
        os.chown(address, 65534, -1)
        with pytest.raises(escarp.StartError, match="belongs to another account"):
            escarp.attach(str(address))


@on_linux
def test_a_script_and_the_user_work_in_one_window(site, display):
    def press(keys):
        window = subprocess.check_output(
            ["xdotool", "search", "--sync", "--onlyvisible", "--name", "Escarp"], text=True
        )
        subprocess.run(["xdotool", "windowfocus", "--sync", window.split()[0], "key", keys], check=True)

    with escarp.start(site / "dem.asc", window=True, size=(640, 400), settings={"look.preset": "unlit"}) as scene:
        scene.add_item("mast", [(X, Y)])
        with pytest.raises(escarp.NotAllowedError, match="unsaved changes"):
            scene.clear()
        assert scene.render(size=(16, 16), samples=1).width == 16
        with scene.listen() as events:
            press("ctrl+z")
            event = events.get(TIMEOUT_S)
        assert (event.by, event.changes[0].change, len(scene.items)) == ("user", "remove", 0)
        # Unsaved work does not keep a script's window open.
        scene.redo()
    assert scene._client.process._child.returncode == 0
