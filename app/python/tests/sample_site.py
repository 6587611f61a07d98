"""The tests' data, and what several test files use."""

import json
import math
import time

import numpy as np

import escarp

# The centre of the site is on the central meridian of UTM zone 10N, where grid north is true north.
X, Y = 500_000, 5_200_000
LONGITUDE, LATITUDE = -123.0, 46.95352920
ROAD = [(X - 300, Y - 300), (X + 300, Y - 300), (X + 300, Y)]
# It shows 1 km across a square picture.
FROM_ABOVE = escarp.View(eye=(X, Y, 500), heading=0, pitch=-90, orthographic_height_m=1000)
# This only keeps a broken test from hanging.
TIMEOUT_S = 180

_WKT = (
    'PROJCS["WGS 84 / UTM zone 10N",GEOGCS["WGS 84",DATUM["WGS_1984",SPHEROID["WGS 84",6378137,298.257223563]],'
    'PRIMEM["Greenwich",0],UNIT["degree",0.0174532925199433]],PROJECTION["Transverse_Mercator"],'
    'PARAMETER["latitude_of_origin",0],PARAMETER["central_meridian",-123],PARAMETER["scale_factor",0.9996],'
    'PARAMETER["false_easting",500000],PARAMETER["false_northing",0],UNIT["metre",1],AUTHORITY["EPSG","32610"]]'
)


def height_at(east, north):
    """A plain at 100 m, with a cone 100 m tall and 200 m in radius, 300 m east and 200 m north of the centre."""
    return 100 + max(100 - math.hypot(east - 300, north - 200) / 2, 0)


def write_site(folder):
    """Writes a DEM that is 1.2 km wide with 10 m cells, a road, and a cube with sides of 40 m."""
    header = f"ncols 121\nnrows 121\nxllcenter {X - 600}\nyllcenter {Y - 600}\ncellsize 10\n"
    rows = (
        " ".join(f"{height_at(east, north):.3f}" for east in range(-600, 601, 10)) for north in range(600, -601, -10)
    )
    (folder / "dem.asc").write_text(header + "\n".join(rows))
    (folder / "dem.prj").write_text(_WKT)

    geometry = {"type": "LineString", "coordinates": ROAD}
    road = {"type": "Feature", "properties": {"surface": "gravel", "lanes": 2}, "geometry": geometry}
    crs = {"type": "name", "properties": {"name": "EPSG:32610"}}
    (folder / "roads.geojson").write_text(json.dumps({"type": "FeatureCollection", "crs": crs, "features": [road]}))

    corners = "".join(f"v {x} {y} {z}\n" for x in (0, 40) for y in (0, 40) for z in (0, 40))
    faces = "f 1 2 4 3\nf 5 7 8 6\nf 1 5 6 2\nf 3 4 8 7\nf 1 3 7 5\nf 2 6 8 4\n"
    (folder / "cube.obj").write_text(corners + faces)
    return folder


def map_pixels(scene):
    """The scene from above, at 10 m to a pixel."""
    return np.asarray(scene.render(FROM_ABOVE, size=(100, 100), samples=1)).astype(int)


def centre_of(mask):
    """The X and Y of the middle of the pixels of `map_pixels` that are chosen."""
    rows, columns = np.nonzero(mask)
    return X - 495 + 10 * columns.mean(), Y + 495 - 10 * rows.mean()


def is_magenta(pixels):
    return (pixels[..., 0] > pixels[..., 1] + 60) & (pixels[..., 2] > pixels[..., 1] + 60)


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT_S
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
