"""Finds the running instances of Escarp that allow scripts."""

import contextlib
import os
import sys
from dataclasses import dataclass
from pathlib import Path

from ._connection import Connection
from ._errors import EscarpError

_ANSWER_TIMEOUT_S = 5


@dataclass(frozen=True)
class Instance:
    """A running Escarp. Give one to `attach`."""

    address: str
    pid: int
    title: str
    has_window: bool


def instances() -> list[Instance]:
    """Every Escarp of this account that allows scripts. A socket that a crash has left is skipped."""
    found = []
    for address in _addresses():
        with contextlib.suppress(EscarpError):
            connection = Connection(address, "", _ANSWER_TIMEOUT_S)
            connection.close()
            hello = connection.hello
            found.append(Instance(address, hello["pid"], hello["title"], hello["has_window"]))
    return found


def _addresses() -> list[str]:
    chosen = os.environ.get("ESCARP_SCRIPT_DIR")
    if sys.platform == "win32":
        folder = Path(chosen) if chosen else Path(os.environ["LOCALAPPDATA"], "Escarp", "scripts")
        addresses = [rf"\\.\pipe\escarp-{file.stem}" for file in folder.glob("*.pipe")]
    else:
        # A notebook's server may lack the desktop's XDG_RUNTIME_DIR, or have it when Escarp does not.
        runtime = os.environ.get("XDG_RUNTIME_DIR") or f"/run/user/{os.geteuid()}"
        folders = [Path(chosen)] if chosen else [Path(runtime, "escarp"), Path(f"/tmp/escarp-scripts-{os.geteuid()}")]
        readable = [folder for folder in folders if os.access(folder, os.R_OK | os.X_OK)]
        addresses = [str(file.absolute()) for folder in readable for file in folder.glob("*.sock")]
    return sorted(addresses)
