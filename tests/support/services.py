"""Things between Harvester and the world, which a test can take away and bring back."""

import socket
import subprocess
import threading
from contextlib import suppress
from urllib.parse import urlsplit

from tests.support.server import free_port, wait_for


def is_listening(port):
    with suppress(OSError):
        socket.create_connection(("127.0.0.1", port), 1).close()
        return True
    return False


class Daemon:
    def __init__(self, port, *line):
        self.port, self._line = port, list(map(str, line))
        self.start()

    def start(self):
        self._process = subprocess.Popen(self._line, stdout=subprocess.DEVNULL)
        wait_for(lambda: is_listening(self.port), 20)

    def stop(self):
        self._process.terminate()
        self._process.wait()


def redis_server():
    return Daemon(port := free_port(), "redis-server", "--bind", "127.0.0.1", "--port", port, "--save", "")


class Relay:
    """Passes connections on to the server that `url` names. `cut` breaks them all, and refuses new ones."""

    def __init__(self, url):
        target, self._sockets, self.is_cut = urlsplit(url), [], False
        self._target, self._listener = (target.hostname, target.port), socket.create_server(("127.0.0.1", 0))
        self.url = url.replace(f":{target.port}", f":{self._listener.getsockname()[1]}")
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self):
        self.is_cut = True
        while self._sockets:
            with suppress(OSError):
                self._sockets.pop().shutdown(socket.SHUT_RDWR)

    def _accept(self):
        while near := self._listener.accept()[0]:
            if self.is_cut:
                near.close()
                continue
            self._sockets += (ends := [near, socket.create_connection(self._target)])
            for source, sink in (ends, ends[::-1]):
                source.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                threading.Thread(target=_pipe, args=[source, sink], daemon=True).start()


def _pipe(source, sink):
    with suppress(OSError):
        while chunk := source.recv(2**16):
            sink.sendall(chunk)
        sink.shutdown(socket.SHUT_RDWR)
