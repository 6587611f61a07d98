"""A stream of bytes to Escarp: a Unix socket, or a named pipe on Windows."""

import contextlib
import sys

_CHUNK_BYTES = 1 << 20

if sys.platform == "win32":
    import _winapi
    import time

    class Transport:
        def __init__(self, address: str) -> None:
            access = _winapi.GENERIC_READ | _winapi.GENERIC_WRITE
            flags = _winapi.FILE_FLAG_OVERLAPPED
            while True:
                try:
                    self._handle = _winapi.CreateFile(address, access, 0, 0, _winapi.OPEN_EXISTING, flags, 0)
                    break
                except OSError as error:
                    if error.winerror != _winapi.ERROR_PIPE_BUSY:
                        raise
                    time.sleep(0.01)
            self._is_closed = False

        def send(self, data: bytes) -> None:
            operation, _ = _winapi.WriteFile(self._handle, data, overlapped=True)
            self._finish(operation, None)

        def receive(self, timeout: float | None) -> bytes | None:
            """None if nothing arrives in time, and no bytes at the end of the stream."""
            operation, _ = _winapi.ReadFile(self._handle, _CHUNK_BYTES, overlapped=True)
            self._finish(operation, timeout)
            return operation.getbuffer() or None

        def close(self) -> None:
            if not self._is_closed:
                self._is_closed = True
                with contextlib.suppress(OSError):
                    _winapi.CloseHandle(self._handle)

        def _finish(self, operation: _winapi.Overlapped, timeout: float | None) -> None:
            # Unlike the other waits, this one can be interrupted by Ctrl+C.
            milliseconds = _winapi.INFINITE if timeout is None else round(timeout * 1000)
            try:
                _winapi.WaitForMultipleObjects([operation.event], False, milliseconds)
            finally:
                operation.cancel()
                operation.GetOverlappedResult(True)

else:
    import os
    import socket
    from pathlib import Path

    class Transport:
        def __init__(self, address: str) -> None:
            # Another account's socket could give false answers, and would be sent paths and invitations.
            for path in (Path(address).parent, Path(address)):
                if path.lstat().st_uid != os.geteuid():
                    raise PermissionError(f"{path} belongs to another account")
            self._socket = socket.socket(socket.AF_UNIX)
            try:
                self._socket.connect(address)
            except BaseException:
                self._socket.close()
                raise

        def send(self, data: bytes) -> None:
            self._socket.settimeout(None)
            self._socket.sendall(data)

        def receive(self, timeout: float | None) -> bytes | None:
            """None if nothing arrives in time, and no bytes at the end of the stream."""
            self._socket.settimeout(timeout)
            try:
                return self._socket.recv(_CHUNK_BYTES)
            except (TimeoutError, BlockingIOError):
                return None

        def close(self) -> None:
            # This also wakes a thread that is waiting to receive.
            with contextlib.suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)
            self._socket.close()
