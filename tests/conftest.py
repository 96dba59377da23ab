import json
import os
import socket
import subprocess
import time
from pathlib import Path

import clients
import pytest
from mock_model import MockModel
from web import Web

REPOSITORY = Path(__file__).resolve().parent.parent
BINARIES = REPOSITORY / "target" / os.environ.get("SAVOIR_PROFILE", "debug")


class Machine:
    """A scratch home and project, with an environment that holds nothing of the real one."""

    def __init__(self, root):
        self.home, self.project = root / "home", root / "project"
        self.home.mkdir()
        self.project.mkdir()
        path = f"{BINARIES}:{REPOSITORY}/target/npm/node_modules/.bin:/usr/bin:/bin"
        self.env = {"HOME": str(self.home), "PATH": path, "DO_NOT_TRACK": "1"}
        self.model = MockModel()
        self.run("git", "init", "--quiet")
        clients.configure(self)

    def path(self, path):
        path = self.home / path[2:] if path.startswith("~/") else self.project / path
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def write(self, path, text):
        self.path(path).write_bytes(text.encode())

    def skill(self, folder, description="Does a thing.", header=""):
        name = folder.split("/")[-1]
        self.write(
            f"{folder}/SKILL.md",
            f"---\nname: {name}\ndescription: {description}\n{header}---\nSteps of {name}.\n",
        )

    def commit(self, folder):
        git = ["git", "-C", folder, "-c", "user.name=t", "-c", "user.email=t@example.com"]
        for step in (["init"], ["add", "--all"], ["commit", "--message=change"]):
            self.run(*git, *step)

    def attempt(self, *command):
        return subprocess.run(
            command,
            env=self.env,
            cwd=self.project,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=180,
        )

    def run(self, *command, codes=(0,)):
        done = self.attempt(*command)
        assert done.returncode in codes, done.stdout[-2000:] + done.stderr[-2000:]
        return done.stdout

    def said(self, *arguments, codes=(0,)):
        """Both outputs of savoir."""
        done = self.attempt("savoir", *arguments)
        assert done.returncode in codes, done.stdout[-2000:] + done.stderr[-2000:]
        return done.stdout + done.stderr

    def json(self, *arguments):
        return json.loads(self.run("savoir", *arguments, "--json", codes=(0, 1)))


@pytest.fixture
def machine(tmp_path):
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        pytest.exit("these tests need a network namespace of their own: use tests/run")
    machine = Machine(tmp_path)
    yield machine
    machine.model.shutdown()


@pytest.fixture
def web(machine):
    """Serves `../web`."""
    server = Web(machine.path("../web"))
    yield server
    server.shutdown()


def until(condition, seconds=120):
    """Waits for something that another process does."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.2)
    return result
