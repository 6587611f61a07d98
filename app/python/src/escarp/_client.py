"""All of one scene's connections to Escarp."""

import secrets
import threading
from typing import Any

from ._connection import Connection
from ._errors import ClosedError
from ._process import Process


class Client:
    """Each call borrows an idle connection or opens one, so that one thread's long call holds up no other thread."""

    def __init__(self, address: str, process: Process | None, crs: str | None) -> None:
        self.address = address
        self.process = process
        self.crs = crs
        self.name = f"python-{secrets.token_hex(6)}"
        """Events carry this, which tells this scene's own changes from those of other scripts."""
        self.is_closed = False
        self._lock = threading.Lock()
        self._connections: list[Connection] = []
        self._fleet_connections: dict[str, Connection] = {}
        self._idle = [self.connect()]
        self.hello = self._idle[0].hello

    def connect(self) -> Connection:
        """A connection for the caller alone. It is closed with the scene, at the latest."""
        if self.is_closed:
            raise ClosedError("the scene has been closed")
        try:
            connection = Connection(self.address, self.name)
        except ClosedError as error:
            raise self._explain(error) from None
        with self._lock:
            self._connections = [other for other in self._connections if not other.is_closed] + [connection]
        return connection

    def keep_for_fleet(self, name: str, connection: Connection) -> None:
        """Closes the connection of the fleet that had this name, so that a notebook's cell can run many times."""
        with self._lock:
            old = self._fleet_connections.get(name)
            self._fleet_connections[name] = connection
        if old:
            old.close()

    def call(self, method: str, /, **params: Any) -> Any:
        with self._lock:
            connection = self._idle.pop() if self._idle else None
        connection = connection or self.connect()
        try:
            return connection.call(method, params)
        except ClosedError as error:
            raise self._explain(error) from None
        finally:
            with self._lock:
                if not connection.is_closed:
                    self._idle.append(connection)

    def close(self) -> None:
        with self._lock:
            self.is_closed = True
            connections, self._connections, self._idle = self._connections, [], []
        for connection in connections:
            connection.close()
        if self.process:
            self.process.stop()

    def _explain(self, error: ClosedError) -> ClosedError:
        if self.is_closed:
            return ClosedError("the scene has been closed")
        failure = self.process and self.process.failure()
        return ClosedError(failure) if failure else error
