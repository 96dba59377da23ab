"""Every command, under a cap on memory, with a read-only home, a closed pipe, or Ctrl-C."""

import os
import re
import shlex
import shutil
import signal
import subprocess
import time

import pytest
from conftest import REPOSITORY

COMMANDS = [
    *"list catalog doctor validate lint audit eval overlap".split(),
    *"outdated sync hook mcp disconnect stats log".split(),
    *(f"{it} git-workflow" for it in ("match", "context", "show", "disable", "enable", "search")),
    *(f"{it} '../mes sources/deploy'" for it in ("read-properties", "to-prompt", "bump")),
    "find git-workflow",
    "read git-workflow SKILL.md",
    "run git-workflow scripts/branch-name.sh 1 été",
    "index --ranker lexical",
    "connect codex",
    "chat -p hello",
    "add '../mes sources/deploy' --as ship -y",
    "update -y",
    "teach git-workflow 'ouvre une demande de fusion'",
    "move ship --to library",
    "remove --all",
    "import",
    "new essai -y",
    "pack '../mes sources/git-workflow' --out 'à livrer'",
    "site '../mes sources' --out 'mon site'",
    "completions bash",
    "man 'mon manuel'",
]
READ_ONLY = 'mount --bind "$HOME" "$HOME" && mount -o remount,bind,ro "$HOME" &&'
NEED_TO_WRITE_HOME = (
    "disable enable teach index connect disconnect add update move remove sync import search"
)


@pytest.fixture
def start(machine):
    for folder in ("../mes sources", ".agents/skills"):
        shutil.copytree(REPOSITORY / "examples/skills", machine.path(folder))
    machine.write("~/.config/savoir/config.toml", 'catalogues = ["~/../mes sources"]')

    def start(command, setup="", stdout=subprocess.DEVNULL):
        line = f"ulimit -d 2000000; {setup} exec savoir {command}"
        return subprocess.Popen(
            ["unshare", "--mount", "sh", "-c", line],
            env={key: machine.env[key] for key in ("HOME", "PATH")},
            cwd=machine.project,
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=subprocess.PIPE,
            text=True,
        )

    return start


def test_the_list_holds_every_command(machine):
    commands = re.findall(r"(?m)^  ([a-z][a-z-]+) ", machine.said("--help"))
    assert sorted(commands) == sorted(it.split()[0] for it in COMMANDS)


def test_a_read_only_home_stops_only_what_must_write_there(start):
    for command in COMMANDS:
        process, name = start(command, READ_ONLY), shlex.split(command)[0]
        said = process.communicate(timeout=60)[1]
        if name in NEED_TO_WRITE_HOME.split() and process.returncode == 2:
            assert "error: cannot" in said and "hint" in said, (command, said)
        else:
            assert process.returncode in (0, 1) or name == "chat", (command, said)


def test_a_closed_pipe_ends_quietly(start):
    reader, writer = os.pipe()
    os.close(reader)
    for command in COMMANDS:
        process = start(command, stdout=writer)
        said = process.communicate(timeout=60)[1]
        assert process.returncode in (0, 1, 2) and "Broken pipe" not in said, (command, said)


def test_a_closed_pipe_hides_no_finding(machine, start):
    machine.skill(".agents/skills/vague", "Helps with things.")
    reader, writer = os.pipe()
    os.close(reader)
    assert start("lint", stdout=writer).wait() == 1


def test_ctrl_c_ends_each_command_and_leaves_the_skills_whole(machine, start):
    before = machine.run("savoir", "show", "git-workflow")
    for delay in (0.01, 0.04):
        for command in COMMANDS:
            process = start(command)
            time.sleep(delay)
            process.send_signal(signal.SIGINT)
            assert "panicked" not in process.communicate(timeout=10)[1], command
    machine.run("savoir", "enable", "git-workflow")
    assert machine.run("savoir", "show", "git-workflow") == before
    assert machine.json("list")["problems"] == []
