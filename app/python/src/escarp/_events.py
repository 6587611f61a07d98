"""Listening to changes."""

from __future__ import annotations

import sys
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from ._camera import View, view_from_json
from ._client import Client
from ._errors import ClosedError
from ._sharing import Person, people_from_json

EventKind: TypeAlias = Literal["changed", "opened", "camera", "people"]


@dataclass(frozen=True)
class Change:
    change: Literal["set", "add", "move", "remove"]
    key: str
    """That of the field for "set", and otherwise that of the entry."""
    value: Any = None
    """The new value, the new entry's fields, or the entry's new position."""
    id: int | None = None
    """The id of the entry."""


@dataclass(frozen=True)
class Event:
    kind: EventKind | Literal["overflow"]
    """After "overflow", events are missing because they were not read in time. Read again what you need."""
    by: Literal["self", "script", "user", "peer"] | None = None
    """This `Scene`, another script, the user of the window, or someone else in a shared scene."""
    changes: list[Change] = field(default_factory=list)
    camera: View | None = None
    people: list[Person] = field(default_factory=list)


class Listener:
    """The events from the moment that it was made. Iterating over it ends when it is closed, or Escarp ends."""

    def __init__(self, client: Client, kinds: Iterable[EventKind]) -> None:
        self._client = client
        self._connection = client.connect()
        weakref.finalize(self, self._connection.close)
        try:
            self._connection.call("subscribe", {"events": kinds, "crs": client.crs})
        except BaseException:
            self.close()
            raise

    def get(self, timeout: float | None = None) -> Event | None:
        """The next event, or None if there is none within `timeout` seconds."""
        message = self._connection.next_event(timeout)
        if message is None:
            return None
        params = message["params"]
        return Event(
            kind=message["method"],
            by="self" if params.get("client") == self._client.name else params.get("by"),
            changes=[
                Change(change["change"], change["key"], change.get("value"), change.get("id"))
                for change in params.get("changes", [])
            ],
            camera=view_from_json(params["camera"]) if "camera" in params else None,
            people=people_from_json(params.get("people", [])),
        )

    def close(self) -> None:
        self._connection.close()

    def __iter__(self) -> Iterator[Event]:
        try:
            while event := self.get():
                yield event
        except ClosedError:
            return

    def __enter__(self) -> Listener:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _call_in_background(self, callback: Callable[[Event], object]) -> None:
        def run() -> None:
            for event in self:
                try:
                    callback(event)
                except ClosedError:
                    return
                except Exception as error:
                    sys.excepthook(type(error), error, error.__traceback__)

        threading.Thread(target=run, name="escarp listener", daemon=True).start()
