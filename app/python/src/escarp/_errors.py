"""The package's exceptions. Each is also the built-in exception that Python code would expect."""

from typing import Any


class EscarpError(Exception):
    """The base of every exception of this package."""


class StartError(EscarpError):
    """Escarp could not be started, or there is none to attach to."""


class ClosedError(EscarpError, ConnectionError):
    """The scene has been closed, or Escarp has ended."""


class CallError(EscarpError):
    """Escarp has refused a call, or the call has failed."""

    code: int = 0
    """The JSON-RPC error code."""
    data: dict[str, Any] | None = None
    """The `path`, `layer` and `setting` that the error is about, if Escarp knows them."""

    def __str__(self) -> str:
        # KeyError would put the message in quotes.
        return str(self.args[0]) if self.args else ""


class UnknownKeyError(CallError, KeyError):
    """There is no such key, layer or item."""


class InvalidValueError(CallError, ValueError):
    """A value has the wrong type or is out of range."""


class NotAllowedError(CallError, PermissionError):
    """A lock, an invitation only to view, or unsaved work prevents it."""


class FileError(CallError, OSError):
    """A file cannot be read or written."""


class JobError(CallError):
    """A picture or an analysis cannot be made."""


class NetworkError(CallError, ConnectionError):
    """A peer or a server does not answer."""


class WaitTimeoutError(CallError, TimeoutError):
    """What was waited for has not happened in time."""


class LimitError(CallError):
    """A call asks for more than a stated limit."""


_CLASSES: dict[int, type[CallError]] = {
    -32602: InvalidValueError,
    1: UnknownKeyError,
    2: InvalidValueError,
    3: NotAllowedError,
    4: FileError,
    5: JobError,
    6: NetworkError,
    7: WaitTimeoutError,
    8: LimitError,
}


def from_json(error: dict[str, Any]) -> CallError:
    exception = _CLASSES.get(error["code"], CallError)(error["message"])
    exception.code = error["code"]
    exception.data = error.get("data")
    return exception
