"""Drives a fleet of vehicles along the lines of a vector layer.

    python fleet.py                                        on the demo's trail
    python fleet.py dem.tif roads.shp --vehicles 5000 --share

It runs until the window is closed. With no display, it drives for a few seconds and saves a picture.
"""

import argparse
import bisect
import itertools
import math
import os
import random
import sys
import time
from collections import defaultdict
from dataclasses import dataclass

import escarp

Point = tuple[float, float]

MOVES_PER_SECOND = 30
LANE_OFFSET_M = 1.6
# The vehicles start near the camera, at most about this far apart.
SPACING_M = 60
COLORS = ["#f5f5f0", "#d92b2b", "#2b6fd9", "#f2c12e", "#22a06b", "#30343b"]


class Road:
    """A line that is driven in one direction."""

    def __init__(self, vertices: list[Point]) -> None:
        self.vertices = vertices
        self.distances_m = [0.0, *itertools.accumulate(itertools.starmap(math.dist, itertools.pairwise(vertices)))]
        self.length_m = self.distances_m[-1]

    def point_at(self, along_m: float) -> Point:
        """A point of the right-hand lane."""
        end = min(bisect.bisect(self.distances_m, along_m), len(self.vertices) - 1)
        (x0, y0), (x1, y1) = self.vertices[end - 1], self.vertices[end]
        segment_m = self.distances_m[end] - self.distances_m[end - 1]
        east, north = (x1 - x0) / segment_m, (y1 - y0) / segment_m
        ahead_m = along_m - self.distances_m[end - 1]
        return x0 + east * ahead_m + north * LANE_OFFSET_M, y0 + north * ahead_m - east * LANE_OFFSET_M


class RoadNetwork:
    """Every line in both directions. Roads meet where they end at the same point."""

    def __init__(self, lines: list[list[Point]]) -> None:
        without_repeats = ([vertex for vertex, _ in itertools.groupby(line)] for line in lines)
        self.roads = [Road(line[::step]) for line in without_repeats if len(line) > 1 for step in (1, -1)]
        self._starting_at: dict[Point, list[Road]] = defaultdict(list)
        for road in self.roads:
            self._starting_at[road.vertices[0]].append(road)

    def roads_near(self, first: Road, length_m: float) -> list[Road]:
        """The roads that are nearest to `first`, and together about this long."""
        nearest = sorted(self.roads, key=lambda road: math.dist(road.vertices[0], first.vertices[0]))
        lengths_m = list(itertools.accumulate(road.length_m for road in nearest))
        return nearest[: bisect.bisect(lengths_m, length_m) + 1]

    def road_after(self, road: Road) -> Road:
        """Any road that goes on from the end of this one, or else the way back."""
        choices = self._starting_at[road.vertices[-1]]
        return random.choice([choice for choice in choices if choice.vertices[1] != road.vertices[-2]] or choices)


@dataclass
class Vehicle:
    road: Road
    along_m: float
    speed_m_s: float

    def drive(self, seconds: float, network: RoadNetwork) -> Point:
        self.along_m += self.speed_m_s * seconds
        if self.along_m > self.road.length_m:
            self.along_m -= self.road.length_m
            self.road = network.road_after(self.road)
            self.along_m = min(self.along_m, self.road.length_m)
        return self.road.point_at(self.along_m)


def find_roads(scene: escarp.Scene, name: str | None) -> RoadNetwork:
    """The lines of the layer with that name, or else of the first layer that begins with lines."""
    visible = (layer for layer in scene.layers if layer.role == "vector" and layer["visible"])
    with_lines = (layer for layer in visible if any(feature.lines for feature in layer.features(limit=100)))
    layer = scene.layers[name] if name else next(with_lines, None)
    west, south, east, north = scene.status().bounds or []
    lines = [
        list(part)
        for feature in (layer.features(bounds=(west, south, east, north)) if layer else [])
        for line in feature.lines
        for is_inside, part in itertools.groupby(line, lambda at: west <= at[0] <= east and south <= at[1] <= north)
        if is_inside
    ]
    network = RoadNetwork(lines)
    if not network.roads:
        sys.exit("error: there are no lines on the terrain; add a file of roads")
    return network


def look_along_road(scene: escarp.Scene, road: Road) -> None:
    near, far = (road.point_at(min(road.length_m / 25 + ahead_m, road.length_m)) for ahead_m in (0, 110))
    if not any(map(math.isnan, scene.heights([near, far]))):
        scene.camera.look_at((*far, 0), eye=(*near, 40), above_ground=True)


def drive(fleet: escarp.Fleet, network: RoadNetwork, first: Road, count: int, seconds: float) -> None:
    nearby = network.roads_near(first, count * SPACING_M)
    roads = random.choices(nearby, [road.length_m for road in nearby], k=count)
    vehicles = [Vehicle(road, random.uniform(0, road.length_m), random.uniform(9, 14)) for road in roads]
    fleet.move([vehicle.drive(0, network) for vehicle in vehicles], colors=random.choices(COLORS, k=count))
    start = last = time.monotonic()
    for moves in itertools.count(1):
        time.sleep(max(start + moves / MOVES_PER_SECOND - time.monotonic(), 0))
        now = time.monotonic()
        # With no headings, each vehicle faces the way that it has moved.
        fleet.move([vehicle.drive(now - last, network) for vehicle in vehicles])
        last = now
        if now - start >= seconds:
            print(f"Moved {count} vehicles {moves / (now - start):.1f} times a second")
            return


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="*", help="data files or a project (default: the demo)")
    parser.add_argument("--roads", help="the name of the layer of roads (default: the first with lines)")
    parser.add_argument("--vehicles", type=int, default=1000)
    parser.add_argument("--seconds", type=float, help="drive for this long, and then save fleet.png")
    parser.add_argument("--size", type=int, nargs=2, default=(1280, 800), metavar=("WIDTH", "HEIGHT"))
    parser.add_argument("--no-window", action="store_true")
    parser.add_argument("--share", nargs="?", const="0.0.0.0:0", metavar="HOST:PORT", help="let peers join and watch")
    args = parser.parse_args()
    has_display = sys.platform != "linux" or bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))
    window = has_display and not args.no_window

    # Scene coordinates are metres, even if the DEM is in degrees.
    with escarp.start(*args.files, window=window, size=args.size, crs="scene") as scene:
        network = find_roads(scene, args.roads)
        longest = max(network.roads, key=lambda road: road.length_m)
        look_along_road(scene, longest)
        if args.share:
            scene.sharing.share(listen=args.share)
            print(f"To watch, run: escarp {scene.sharing.view_only_invitation}", flush=True)
        with scene.add_fleet("vehicles", "car", min_size_px=6) as fleet:
            drive(fleet, network, longest, args.vehicles, args.seconds or (math.inf if window or args.share else 3))
            scene.save_picture("fleet.png", size=args.size)
            print("Saved fleet.png")


if __name__ == "__main__":
    try:
        main()
    except (escarp.ClosedError, KeyboardInterrupt):
        pass
    except escarp.EscarpError as error:
        sys.exit(f"error: {error}")
