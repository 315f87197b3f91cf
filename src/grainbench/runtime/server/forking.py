"""Start processes by forking one that has already imported what they need.

Imports are most of a small job's time. A forked process gets its caller's folder, environment and files, and
it is killed if its caller ends, so it behaves as that caller's own child would.
"""

import fcntl
import gc
import os
import select
import signal
import socket
import subprocess
import sys
import threading
import traceback
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NoReturn

ADDRESS = "GRAINBENCH_FORK_SERVER"  # the variable that names the server's socket
_MOST_FILES = 4


class Forked:
    """A forked process, with the methods of a `subprocess.Popen` that its callers use."""

    def __init__(
        self, function: str, arguments: Sequence[object], files: Sequence[int], cwd: str, env: dict[str, str]
    ) -> None:
        """Call `module:function` there. `files` become its descriptors 0, 1, 2 and so on.

        Raises `OSError` if there is no server.
        """
        with socket.socket(socket.AF_UNIX) as server:
            server.connect(os.environ.get(ADDRESS, os.devnull))
            socket.send_fds(server, [b"."], files)
            self._server = Connection(server.detach())
        self._server.send((function, arguments, Path(cwd).absolute(), env))
        self._status: int | None = None
        try:
            self.pid: int = self._server.recv()
        except EOFError:
            raise OSError("the fork server has ended") from None

    def wait(self, timeout: float | None = None) -> int:
        if self._status is None:
            if not self._server.poll(timeout):
                raise subprocess.TimeoutExpired(str(self.pid), timeout or 0)
            try:
                self._status = self._server.recv()
            except (EOFError, OSError):
                self._status = -signal.SIGKILL
            self._server.close()
        return self._status

    def send_signal(self, number: int) -> None:
        with suppress(OSError):
            self._server.send(number)

    def kill(self) -> None:
        self.send_signal(signal.SIGKILL)


def serve_forks(listener: socket.socket, lifeline: int) -> None:
    """Fork for each caller, until `lifeline` is closed. Then wait for those that are still running."""
    gc.freeze()
    gc.enable()
    while lifeline not in select.select([listener.fileno(), lifeline], [], [])[0]:
        with listener.accept()[0] as caller:
            if not os.fork():
                listener.close()
                _supervise(caller)
        with suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
    listener.close()
    with suppress(ChildProcessError):
        while True:
            os.wait()


def _supervise(caller: socket.socket) -> NoReturn:
    """Run one process, pass on its caller's signals, and report how it ended."""
    try:
        files = socket.recv_fds(caller, 1, _MOST_FILES)[1]
        connection = Connection(caller.detach())
        request = connection.recv()
        if not (child := os.fork()):
            connection.close()
            _run(files, *request)
        for file in files:
            os.close(file)
        threading.Thread(target=_pass_signals, args=(connection, child), daemon=True).start()
        with suppress(OSError):
            connection.send(child)
        connection.send(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
    finally:
        os._exit(0)


def _pass_signals(connection: Connection, child: int) -> None:
    with suppress(EOFError, OSError):
        while True:
            os.kill(child, connection.recv())
    with suppress(OSError):
        os.kill(child, signal.SIGKILL)


def _run(
    files: list[int], function: str, arguments: Sequence[object], cwd: Path, env: dict[str, str]
) -> NoReturn:
    status = 1
    try:
        spare = [fcntl.fcntl(file, fcntl.F_DUPFD, _MOST_FILES) for file in files]
        for file in files:
            os.close(file)
        for number, file in enumerate(spare):
            os.dup2(file, number, inheritable=number <= 2)
            os.close(file)
        os.chdir(cwd)
        os.environ.clear()
        os.environ.update(env)
        module, name = function.split(":")
        getattr(import_module(module), name)(*arguments)
        status = 0
    except SystemExit as end:
        status = end.code if isinstance(end.code, int) else int(end.code is not None)
        if isinstance(end.code, str):
            print(end.code, file=sys.stderr)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(status)
