"""A forked process behaves as its caller's own child would."""

import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from grainbench.runtime.server.forking import ADDRESS, Forked

SERVE = """
import socket, sys
from grainbench.runtime.server.forking import serve_forks
serve_forks(socket.socket(fileno=int(sys.argv[1])), 0)
"""


@pytest.fixture
def server(monkeypatch):
    with TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as listener:
        listener.bind(f"{folder}/socket")
        listener.listen()
        monkeypatch.setenv(ADDRESS, f"{folder}/socket")
        command = [sys.executable, "-u", "-c", SERVE, str(listener.fileno())]
        with subprocess.Popen(command, stdin=subprocess.PIPE, pass_fds=[listener.fileno()]) as process:
            listener.close()
            yield process


def forked(code, folder=".", **env):
    with Path(os.devnull).open() as nothing, Path(folder, "said" if env else os.devnull).open("w") as said:
        return Forked("builtins:exec", [code], [nothing.fileno(), *[said.fileno()] * 2], str(folder), env)


def test_it_has_its_callers_folder_environment_and_files(server, tmp_path):
    assert forked("import os; print(os.getcwd(), dict(os.environ))", tmp_path, A="b").wait() == 0
    assert (tmp_path / "said").read_text() == f"{tmp_path} {{'A': 'b'}}\n"


@pytest.mark.parametrize(
    ("code", "status", "said"),
    [
        ("raise SystemExit(3)", 3, ""),
        ("raise SystemExit('why')", 1, "why"),
        ("1 / 0", 1, "ZeroDivisionError"),
        ("import os; os.kill(os.getpid(), 9)", -signal.SIGKILL, ""),
    ],
)
def test_it_ends_as_a_python_of_its_own_would(server, tmp_path, code, status, said):
    assert forked(code, tmp_path, A="b").wait() == status and said in (tmp_path / "said").read_text()


def test_it_takes_signals_outlives_the_run_and_ends_with_its_caller(server):
    signalled, orphaned = forked("import time; time.sleep(60)"), forked("import time; time.sleep(60)")
    server.stdin.close()
    time.sleep(0.2)
    with pytest.raises(OSError, match="refused"):
        forked("pass")
    with pytest.raises(subprocess.TimeoutExpired):
        signalled.wait(0.05)
    signalled.send_signal(signal.SIGTERM)
    assert signalled.wait(10) == -signal.SIGTERM
    del orphaned
    assert server.wait(10) == 0
