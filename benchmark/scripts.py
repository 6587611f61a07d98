"""Times calls from Python, to an Escarp with no window: ESCARP=PROGRAM scripts.py DEM.

It needs the package `escarp` on the PYTHONPATH, and no other.
"""

import random
import statistics
import sys
import time
from collections.abc import Callable

import escarp


def report(name: str, repeats: int, call: Callable[[], object]) -> None:
    times_ms = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        times_ms.append((time.perf_counter() - start) * 1000)
    print(f"{name}: {statistics.median(times_ms):.2f} ms, the median of {repeats}; at worst {max(times_ms):.2f} ms")


def add_points(scene: escarp.Scene, points: list[tuple[float, float]]) -> None:
    with scene.edit() as edit:
        for index, point in enumerate(points):
            edit.add_item("point", [point], name=f"Point {index}")


random.seed(1)
with escarp.start(sys.argv[1]) as scene:
    west, south, east, north = scene.status().bounds or []
    points = [(random.uniform(west, east), random.uniform(south, north)) for _ in range(100_000)]
    report("read a key", 300, lambda: scene["look.fog"])
    report("set a key", 300, lambda: scene.update({"look.fog": random.random()}))
    report("heights of 100,000 scattered points", 3, lambda: scene.heights(points))
    with scene.add_fleet("cars") as fleet:
        in_map = points[:5000]
        in_degrees = scene.transform(in_map, to_crs="EPSG:4326")
        report("move 5,000 objects", 300, lambda: fleet.move(in_map))
        report("move 5,000 objects, in degrees", 300, lambda: fleet.move(in_degrees, crs="EPSG:4326"))
    report("add 1,000 items in one step", 1, lambda: add_points(scene, points[:1000]))
