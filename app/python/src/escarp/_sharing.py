"""Sharing a scene with peers, and the settings that stay one's own."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping, MutableMapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypedDict

from ._client import Client
from ._entries import Entry, setting_to_json
from ._errors import ClosedError, NotAllowedError, UnknownKeyError

if TYPE_CHECKING:
    from typing_extensions import Unpack


class SharingOptions(TypedDict, total=False):
    """How to connect. Each is the flag of `escarp share` that has the same name."""

    name: str
    listen: str
    relay: str
    relay_only: bool
    trust_addresses: bool
    no_transients: bool
    no_content: bool
    no_copy: bool


@dataclass(frozen=True)
class Person:
    """Someone in a shared scene."""

    id: str
    name: str
    color: str
    can_edit: bool
    is_self: bool
    locks: list[str]
    """The keys of the layers and items that they have locked."""


def people_from_json(people: list[dict[str, Any]]) -> list[Person]:
    return [Person(*(person[name] for name in Person.__dataclass_fields__)) for person in people]


class Sharing:
    """This Escarp's part in a shared scene."""

    def __init__(self, client: Client) -> None:
        self._client = client

    def share(self, **options: Unpack[SharingOptions]) -> str:
        """Shares the scene, if it is not shared yet. Returns an invitation to edit, or else the one to view."""
        status = self._client.call("sharing.share", options=options)
        return str(status["invitation"] or status["view_only_invitation"])

    def join(self, invitation: str, *, discard_changes: bool = False, **options: Unpack[SharingOptions]) -> None:
        """Replaces the scene with a shared one, and waits until its layers are open."""
        self._client.call("sharing.join", invitation=invitation, options=options, discard_changes=discard_changes)
        self._client.call("wait")

    def leave(self) -> None:
        """Stops sharing. The scene stays open."""
        self._client.call("sharing.leave")

    @property
    def is_shared(self) -> bool:
        return self._client.call("sharing.status") is not None

    @property
    def is_connected(self) -> bool:
        """Whether any peer can be reached."""
        return bool(self._status("is_connected"))

    @property
    def invitation(self) -> str | None:
        """An invitation to edit. None if the scene is not shared, or you may only view it."""
        invitation: str | None = self._status("invitation")
        return invitation

    @property
    def view_only_invitation(self) -> str | None:
        invitation: str | None = self._status("view_only_invitation")
        return invitation

    @property
    def people(self) -> list[Person]:
        """Everyone who is present, you among them."""
        return people_from_json(self._status("people") or [])

    @property
    def keeps_changes_private(self) -> bool:
        """While this is on, settings become overrides, and new layers and items are private."""
        return bool(self._status("keeps_changes_private"))

    @keeps_changes_private.setter
    def keeps_changes_private(self, is_on: bool) -> None:
        self._client.call("sharing.configure", keeps_changes_private=is_on)

    @property
    def is_presenting(self) -> bool:
        """While this is on, the others are asked to follow the camera."""
        return bool(self._status("is_presenting"))

    @is_presenting.setter
    def is_presenting(self, is_on: bool) -> None:
        self._client.call("sharing.configure", is_presenting=is_on)

    def set_name(self, name: str) -> None:
        """Changes the name that the others see."""
        self._client.call("sharing.configure", name=name)

    def lock(self, entry: Entry | str) -> contextlib.AbstractContextManager[object]:
        """Stops the others from changing a layer or an item: until `unlock`, or the end of a `with` block."""
        self._client.call("sharing.lock", key=_key_of(entry))
        unlocking = contextlib.ExitStack()
        unlocking.callback(self._unlock_if_held, entry)
        return unlocking

    def unlock(self, entry: Entry | str) -> None:
        self._client.call("sharing.unlock", key=_key_of(entry))

    def wait_until_acknowledged(self, timeout: float | None = 30) -> None:
        """Waits until a peer has stored all your edits."""
        self._client.call("sharing.wait", timeout_s=timeout)

    def wait_until_copied(self, timeout: float | None = None) -> None:
        """Waits until the others have a whole copy of the layers that you added, so that you can leave."""
        self._client.call("sharing.wait_for_copy", timeout_s=timeout)

    def _unlock_if_held(self, entry: Entry | str) -> None:
        # A lock ends with its entry, and when its holder leaves.
        with contextlib.suppress(UnknownKeyError, NotAllowedError, ClosedError):
            self.unlock(entry)

    def _status(self, name: str) -> Any:
        return (self._client.call("sharing.status") or {}).get(name)


class Overrides(MutableMapping[str, Any]):
    """The keys that have another value for you alone. Deleting one goes back to the value that everyone has."""

    def __init__(self, client: Client) -> None:
        self._client = client

    def share(self, *keys: Entry | str) -> None:
        """Gives everyone your values of these keys or entries, or with none all your values, as one undo step."""
        self._client.call("overrides.share", keys=[_key_of(key) for key in keys] or None)

    def clear(self) -> None:
        self._client.call("overrides.clear")

    def __getitem__(self, key: str) -> Any:
        standard_key = self._client.call("keys", key=key)[0]["key"]
        return self._all()[standard_key]

    def __setitem__(self, key: str, value: Any) -> None:
        self._client.call("overrides.set", values={key: setting_to_json(key, value)}, crs=self._client.crs)

    def __delitem__(self, key: str) -> None:
        self._client.call("overrides.clear", keys=[key])

    def __iter__(self) -> Iterator[str]:
        return iter(self._all())

    def __len__(self) -> int:
        return len(self._all())

    def __repr__(self) -> str:
        return f"<escarp.Overrides {self._all()}>"

    def _all(self) -> Mapping[str, Any]:
        return dict(self._client.call("overrides.get", crs=self._client.crs))


def _key_of(entry: Entry | str) -> str:
    return entry if isinstance(entry, str) else entry.key
