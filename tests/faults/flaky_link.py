"""A relay to the tests' Neo4j that can drop a connection at the worst moment."""

import socket
import threading
from contextlib import suppress
from urllib.parse import urlsplit

# Bolt's COMMIT: a chunk of two bytes, a structure with no fields and tag 0x12, and an end mark.
_COMMIT = b"\x00\x02\xb0\x12\x00\x00"


class FlakyLink:
    """Set `lose` to "request" or "reply", and that half of the next COMMIT is lost.

    With `stay_down`, no connection gets through after that. `target` may change at any time.
    """

    def __init__(self, target):
        self.target = target
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._sockets = []
        self.url = f"bolt://127.0.0.1:{self._listener.getsockname()[1]}"
        self.lose, self.stay_down, self.cuts = None, False, 0
        _in_background(self._accept)

    def cut_all(self):
        sockets, self._sockets = self._sockets, []
        _hang_up(*sockets)

    def close(self):
        _hang_up(self._listener, *self._sockets)

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                if (self.stay_down and self.cuts) or not (server := self._dial()):
                    _hang_up(client)
                    continue
                doomed = threading.Event()
                for each in (client, server):
                    each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    self._sockets.append(each)
                _in_background(self._requests, client, server, doomed)
                _in_background(self._replies, client, server, doomed)

    def _dial(self):
        target = urlsplit(self.target)
        with suppress(OSError):
            return socket.create_connection((target.hostname, target.port))
        return None

    def _requests(self, client, server, doomed):
        with suppress(OSError):
            while data := client.recv(65_536):
                if self.lose and data.endswith(_COMMIT):
                    lost, self.lose, self.cuts = self.lose, None, self.cuts + 1
                    if lost == "request":
                        break
                    doomed.set()
                server.sendall(data)
        _hang_up(client, server)

    def _replies(self, client, server, doomed):
        with suppress(OSError):
            while (data := server.recv(65_536)) and not doomed.is_set():
                client.sendall(data)
        _hang_up(*self._sockets if self.stay_down and doomed.is_set() else (client, server))


def _in_background(function, *arguments):
    threading.Thread(target=function, args=arguments, daemon=True).start()


def _hang_up(*sockets):
    for each in sockets:
        with suppress(OSError):
            each.shutdown(socket.SHUT_RDWR)
        each.close()
