"""Measures a 2x2 display wall: ESCARP=PROGRAM wall.py WxH X,Y FILE...

WxH is the size of one screen, and X,Y is the place to look at. Each screen is a real window on a virtual X display,
with a tile cache of its own, and follows this script's camera. It needs the package `escarp` on the PYTHONPATH. With a
folder in the variable PICTURES, the pictures are left there.
"""

import json
import math
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import escarp

BEZEL_PX = 24
POSITIONS = [(0, 0), (1, 0), (0, 1), (1, 1)]
# The first moving frames compile their shaders, and the governors have yet to choose a quality.
WARM_UP_SECS = 10
MOVING_SECS = 20
TIMEOUT_SECS = 900

Frame = dict[str, Any]


class Bench:
    def __init__(self, screen_size: str, folder: Path, stack: ExitStack) -> None:
        self.folder, self.stack = folder, stack
        self.width, self.height = (int(side) for side in screen_size.split("x"))
        self.wall_width, self.wall_height = 2 * self.width + BEZEL_PX, 2 * self.height + BEZEL_PX
        self.wall_size = f"{self.wall_width}x{self.wall_height}"

    def start(self, command: list[str], **options: Any) -> subprocess.Popen[str]:
        process = self.stack.enter_context(subprocess.Popen(command, text=True, **options))
        self.stack.callback(process.terminate)
        return process

    def start_display(self) -> str:
        command = ["Xvfb", "-displayfd", "1", "-screen", "0", f"{self.wall_size}x24"]
        output = self.start(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL).stdout
        assert output
        return ":" + output.readline().strip()

    def machine(self, name: str, display: str) -> dict[str, str]:
        home = self.folder / name
        return {**os.environ, "ESCARP_CACHE_DIR": f"{home}/cache", "XDG_DATA_HOME": str(home), "DISPLAY": display}

    def screen_flags(self, column: int, row: int) -> list[str]:
        x, y = self.corner(column, row)
        window = f"--size {self.width}x{self.height} --position {x},{y}"
        return f"--grid 2x2 --screen {column + 1},{row + 1} --bezel {BEZEL_PX} {window}".split()

    def open_screen(self, name: str, display: str, arguments: list[str]) -> subprocess.Popen[str]:
        with (self.folder / f"{name}.json").open("w") as frames:
            command = [os.environ["ESCARP"], "wall", *arguments, "--json"]
            return self.start(command, stdout=frames, env=self.machine(name, display))

    def frames(self, name: str) -> list[Frame]:
        return [json.loads(line) for line in (self.folder / f"{name}.json").read_text().split("\n")[:-1]]

    def wait_until_final(self, names: list[str]) -> None:
        def is_final(name: str) -> bool:
            finals = (last for last in self.frames(name)[-1:] if last["stage"] == "final")
            return any(time.time() - last["shown_at"] > 3 for last in finals)

        wait_until(lambda: all(is_final(name) for name in names))

    def pixels(self, name: str) -> bytes:
        """The bytes of a picture that the four screens cover, without the gaps."""
        command = ["ffmpeg", "-v", "error", "-i", str(self.folder / name), "-f", "rawvideo", "-pix_fmt", "rgb24", "-"]
        whole = subprocess.run(command, check=True, capture_output=True).stdout
        corners = [self.corner(*position) for position in POSITIONS]
        starts = [3 * ((y + row) * self.wall_width + x) for x, y in corners for row in range(self.height)]
        return b"".join(whole[start : start + 3 * self.width] for start in starts)

    def corner(self, column: int, row: int) -> tuple[int, int]:
        return column * (self.width + BEZEL_PX), row * (self.height + BEZEL_PX)

    def grab(self, display: str, name: str) -> None:
        flags = f"-v error -y -f x11grab -draw_mouse 0 -i {display} -frames:v 1 -pix_fmt rgb24"
        subprocess.run(["ffmpeg", *flags.split(), self.folder / name], check=True)

    def report_difference(self, name: str, expected: str) -> None:
        errors = [abs(a - b) for a, b in zip(self.pixels(name), self.pixels(expected), strict=True)]
        large = sum(error > 8 for error in errors) / len(errors)
        print(f"{name} against {expected}: mean {statistics.fmean(errors):.3f} of 255, {large:.3%} over 8", flush=True)

    def report_loading(self, name: str) -> None:
        last = self.frames(name)[-1]
        print(f"{name}: {last['tiles']} tiles, {last['received_bytes'] / 1e6:.2f} MB received", flush=True)

    def report_skew(self, names: list[str], start: float, end: float) -> None:
        shown_at = [{frame["frame"]: frame["shown_at"] for frame in self.frames(name)} for name in names]
        numbers = {number for times in shown_at for number, at in times.items() if start < at < end}
        times = [[screen[number] for screen in shown_at if number in screen] for number in numbers]
        skews_ms = sorted(1000 * (max(each) - min(each)) for each in times if len(each) == len(names))
        rate = len(numbers) / (end - start)
        print(f"moving: {rate:.1f} frames a second, {len(skews_ms)} of {len(numbers)} on all screens")
        median, high = (skews_ms[int(fraction * len(skews_ms))] for fraction in (0.5, 0.95))
        print(f"skew: median {median:.1f} ms, 95th percentile {high:.1f} ms", flush=True)


def wait_until(is_done: Callable[[], bool]) -> None:
    deadline = time.monotonic() + TIMEOUT_SECS
    while not is_done():
        if time.monotonic() > deadline:
            sys.exit("the wall did not finish its picture")
        time.sleep(0.2)


def look_at(scene: escarp.Scene, place: list[float], turn: float) -> None:
    """From 3 km away. `turn` is in radians, from the south."""
    x, y = place
    height = scene.height(x, y)
    scene.camera.look_at((x, y, height), eye=(x + 2800 * math.sin(turn), y - 2800 * math.cos(turn), height + 1000))


def measure(bench: Bench, scene: escarp.Scene, place: list[float]) -> None:
    look_at(scene, place, 0)
    scene.save_picture(bench.folder / "render.png", size=(bench.wall_width, bench.wall_height))
    invitation = scene.sharing.share(listen="127.0.0.1:0")
    display = bench.start_display()

    single = bench.open_screen("single", display, [invitation, "--size", bench.wall_size, "--name", "Single"])
    bench.wait_until_final(["single"])
    bench.grab(display, "single.png")
    bench.report_loading("single")
    single.terminate()
    single.wait()

    names = [f"screen {column + 1},{row + 1}" for column, row in POSITIONS]
    for name, position in zip(names, POSITIONS, strict=True):
        bench.open_screen(name, display, [invitation, *bench.screen_flags(*position)])
    bench.wait_until_final(names)
    bench.grab(display, "wall.png")
    for name in names:
        bench.report_loading(name)
    for expected in ["single.png", "render.png"]:
        bench.report_difference("wall.png", expected)

    start = time.time()
    while time.time() < start + WARM_UP_SECS + MOVING_SECS:
        look_at(scene, place, 0.02 * (time.time() - start))
        time.sleep(1 / 30)
    bench.grab(display, "moving.png")
    bench.report_skew(names, start + WARM_UP_SECS, start + WARM_UP_SECS + MOVING_SECS)


def main() -> None:
    screen_size, place, *files = sys.argv[1:]
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        os.environ["XDG_DATA_HOME"] = folder
        scene = stack.enter_context(escarp.start(*files))
        measure(Bench(screen_size, Path(folder), stack), scene, [float(number) for number in place.split(",")])
        if "PICTURES" in os.environ:
            for result in [*Path(folder).glob("*.png"), *Path(folder).glob("*.json")]:
                shutil.copy(result, os.environ["PICTURES"])


if __name__ == "__main__":
    main()
