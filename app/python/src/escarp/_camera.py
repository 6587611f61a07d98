"""The camera."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ._arrays import Point
from ._client import Client


@dataclass(frozen=True)
class View:
    """Where a camera is, which way it looks, and its lens. What is None is taken from the scene's camera."""

    eye: Point | None = None
    """X, Y and the height in metres."""
    target: Point | None = None
    """The point to look at, in place of a heading and a pitch."""
    above_ground: bool | None = None
    """Whether the heights of the eye and the target are above the ground there, and not elevations."""
    heading: float | None = None
    """Degrees clockwise from true north."""
    pitch: float | None = None
    """Degrees above the horizontal."""
    roll: float | None = None
    fov: float | None = None
    """The vertical field of view, in degrees."""
    focal_length_mm: float | None = None
    orthographic_height_m: float | None = None
    """Makes the view orthographic, with this distance from its top to its bottom."""
    bookmark: str | None = None
    """The name of a bookmark to start from."""


def view_from_json(camera: dict[str, Any]) -> View:
    return View(**{**camera, "eye": tuple(camera["eye"])})


class Camera:
    """The scene's own camera, which a window shows. Moving it is no undo step."""

    def __init__(self, client: Client) -> None:
        self._client = client

    def get(self, *, crs: str | None = None) -> View:
        return view_from_json(self._client.call("camera.get", crs=crs or self._client.crs))

    def set(self, view: View, *, crs: str | None = None) -> None:
        self._client.call("camera.set", camera=view, crs=crs or self._client.crs)

    def look_at(
        self, target: Point, *, eye: Point | None = None, above_ground: bool = False, crs: str | None = None
    ) -> None:
        """Turns the camera to `target`, from `eye` or from where it is."""
        self.set(View(eye=eye, target=target, above_ground=above_ground), crs=crs)

    def fit(self) -> None:
        """Shows all of the data."""
        self._client.call("camera.fit")

    def __repr__(self) -> str:
        return f"<escarp.Camera {self.get()}>"
