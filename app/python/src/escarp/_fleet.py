"""Moving objects."""

from __future__ import annotations

import contextlib
import re
import threading
from collections.abc import Iterable
from typing import Any

from ._arrays import Points, pack, pack_points
from ._client import Client
from ._errors import ClosedError, InvalidValueError


class Fleet:
    """Objects of one shape that move many times a second. Peers see them, and they are never saved or undone.

    They disappear when the fleet or its scene is closed.
    """

    def __init__(self, client: Client, name: str, settings: dict[str, Any]) -> None:
        self.name = name
        self._client = client
        self._lock = threading.Lock()
        # A fleet lasts as long as the connection that created it.
        self._connection = client.connect()
        try:
            self._call("fleet.create", **settings)
        except BaseException:
            self._connection.close()
            raise
        client.keep_for_fleet(name, self._connection)

    def move(
        self,
        positions: Points,
        *,
        ids: Iterable[int] | None = None,
        headings: float | Iterable[float] | None = None,
        heights_m: float | Iterable[float] | None = None,
        scales: float | Iterable[float] | None = None,
        colors: str | Iterable[str | int] | None = None,
        crs: str | None = None,
    ) -> None:
        """Puts objects at `positions`. It does not wait for a frame to be drawn.

        With no `ids`, these are all the fleet's objects. With `ids`, the others stay as they are. The rest take one
        value for all or one for each, and what is left out is kept. With no `headings`, an object faces the way that it
        has moved. A colour is like "#ff6a2b" or 0xFF6A2B.
        """
        rgb = None if colors is None else map(_to_rgb, [colors] if isinstance(colors, str) else colors)
        columns = {"ids": ids, "headings": headings, "heights_m": heights_m, "scales": scales, "colors": rgb}
        packed = {name: pack(values) for name, values in columns.items() if values is not None}
        self._call("fleet.move", positions=pack_points(positions), crs=crs or self._client.crs, **packed)

    def remove(self, ids: Iterable[int]) -> None:
        """Removes some of the objects."""
        self._call("fleet.remove", ids=pack(ids))

    def close(self) -> None:
        """Removes the fleet."""
        with contextlib.suppress(ClosedError):
            self._call("fleet.remove")
        self._connection.close()

    def __enter__(self) -> Fleet:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<escarp.Fleet {self.name!r}>"

    def _call(self, method: str, **params: Any) -> None:
        with self._lock:
            if self._connection.is_closed:
                raise ClosedError(f"the fleet {self.name} has been closed, interrupted or replaced")
            self._connection.call(method, {"name": self.name, **params})


def _to_rgb(color: str | int) -> int:
    if not isinstance(color, str):
        return color
    if not re.fullmatch("#[0-9a-fA-F]{6}", color):
        raise InvalidValueError(f"{color} is not a colour like #ff6a2b")
    return int(color[1:], 16)
