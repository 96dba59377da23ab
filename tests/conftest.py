import json
import os
import socket
import subprocess
from pathlib import Path

import clients
import pytest
from mock_model import MockModel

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

    def run(self, *command, codes=(0,)):
        done = subprocess.run(
            command,
            env=self.env,
            cwd=self.project,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=180,
        )
        assert done.returncode in codes, done.stdout[-2000:] + done.stderr[-2000:]
        return done.stdout

    def json(self, *arguments):
        return json.loads(self.run("savoir", *arguments, "--json", codes=(0, 1)))


@pytest.fixture
def machine(tmp_path):
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        pytest.exit("these tests need a network namespace of their own: use tests/run")
    machine = Machine(tmp_path)
    yield machine
    machine.model.shutdown()
