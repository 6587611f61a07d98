"""Controls Escarp, a desktop GIS terrain viewer.

    import escarp

    with escarp.start("dem.tif", "photo.tif") as scene:
        scene["sun.time"] = "2026-06-21 19:30"
        scene.render(size=(1200, 800)).save("evening.png")

`start` runs a new Escarp, with or without a window, and `attach` connects to one that is running. Both return a
`Scene`. The manual's page is docs/python.md.
"""

from ._arrays import Points
from ._camera import Camera, View
from ._editing import Edit
from ._entries import Comment, Entries, Entry, Feature, Item, Layer, Placement
from ._errors import (
    CallError,
    ClosedError,
    EscarpError,
    FileError,
    InvalidValueError,
    JobError,
    LimitError,
    NetworkError,
    NotAllowedError,
    StartError,
    UnknownKeyError,
    WaitTimeoutError,
)
from ._events import Change, Event, Listener
from ._fleet import Fleet
from ._instances import Instance, instances
from ._picture import Picture, RenderOptions
from ._results import Profile, Raster, Result
from ._scene import KeyInfo, Scene, Status
from ._sharing import Overrides, Person, Sharing, SharingOptions
from ._starting import attach, join, start

__all__ = [
    "CallError", "Camera", "Change", "ClosedError", "Comment", "Edit", "Entries", "Entry", "EscarpError", "Event",
    "Feature", "FileError", "Fleet", "Instance", "InvalidValueError", "Item", "JobError", "KeyInfo", "Layer",
    "LimitError", "Listener", "NetworkError", "NotAllowedError", "Overrides", "Person", "Picture", "Placement",
    "Points", "Profile", "Raster", "RenderOptions", "Result", "Scene", "Sharing", "SharingOptions", "StartError",
    "Status", "UnknownKeyError", "View", "WaitTimeoutError", "attach", "instances", "join", "start",
]  # fmt: skip

# Tracebacks then show the names that a user writes.
for _name in __all__:
    if isinstance(globals()[_name], type) and _name.endswith("Error"):
        globals()[_name].__module__ = __name__
