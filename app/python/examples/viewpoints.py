"""Renders a batch of viewpoints, and reports how much ground can be seen from each.

    python viewpoints.py                                   the demo, from a ring about its highest point
    python viewpoints.py dem.tif photo.tif --views views.csv

The CSV file has the columns name, x, y, target_x and target_y, in the base DEM's CRS. It may also have height_m and
target_height_m, which are above the ground.
"""

import argparse
import csv
import math
import re
from pathlib import Path

import escarp

DIRECTIONS = ["north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west"]
EYE_HEIGHT_M = 1.7


def read_views(path: Path) -> dict[str, escarp.View]:
    with path.open(newline="", encoding="utf-8-sig") as file:
        return {
            row["name"]: escarp.View(
                eye=(float(row["x"]), float(row["y"]), float(row.get("height_m") or EYE_HEIGHT_M)),
                target=(float(row["target_x"]), float(row["target_y"]), float(row.get("target_height_m") or 0)),
                above_ground=True,
            )
            for row in csv.DictReader(file)
        }


def views_of_the_summit(scene: escarp.Scene) -> dict[str, escarp.View]:
    """Views from above the ground on each side of the highest point in the middle of the site."""
    # Scene coordinates are metres, even if the DEM is in degrees.
    west, south, east, north = scene.status(crs="scene").bounds or []
    steps = [0.3 + 0.4 * index / 60 for index in range(61)]
    grid = [(west + across * (east - west), south + up * (north - south)) for across in steps for up in steps]
    heights = zip(scene.heights(grid, crs="scene"), grid, strict=True)
    summit_m, (x, y) = max((height_m, point) for height_m, point in heights if not math.isnan(height_m))

    radius_m = min(east - west, north - south) / 4
    ring = [(x + radius_m * math.sin(n * math.tau / 8), y + radius_m * math.cos(n * math.tau / 8)) for n in range(8)]
    target, *eyes = scene.transform([(x, y), *ring], crs="scene")
    return {
        f"From the {direction}": escarp.View(
            eye=(*eye, max(summit_m - ground_m, 0) + radius_m / 10), target=(*target, 0), above_ground=True
        )
        for direction, eye, ground_m in zip(DIRECTIONS, eyes, scene.heights(eyes), strict=True)
        if not math.isnan(ground_m)
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="*", help="data files or a project (default: the demo)")
    parser.add_argument("--views", type=Path, help="a CSV file of viewpoints")
    parser.add_argument("--output", type=Path, default=Path("viewpoints"), help="the folder for the pictures")
    parser.add_argument("--size", type=int, nargs=2, default=(1280, 720), metavar=("WIDTH", "HEIGHT"))
    args = parser.parse_args()

    with escarp.start(*args.files) as scene:
        views = read_views(args.views) if args.views else views_of_the_summit(scene)
        args.output.mkdir(parents=True, exist_ok=True)
        for number, (name, view) in enumerate(views.items(), start=1):
            path = args.output / f"{number:02}-{re.sub(r'[^a-z0-9]+', '-', name.lower())}.png"
            scene.save_picture(path, view, size=args.size, title=name, north=True)
            x, y, height_m = view.eye or []
            seen = scene.analyze("viewshed", [(x, y)], observer_m=height_m, radius_m=5000)
            print(f"{path}: {seen['visible_m2'] / 1e6:.1f} square km can be seen within 5 km")


if __name__ == "__main__":
    try:
        main()
    except escarp.EscarpError as error:
        raise SystemExit(f"error: {error}") from None
