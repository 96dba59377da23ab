"""Stops a transaction at each system call that changes the disk, with strace."""

import itertools
import shutil

import pytest

CALLS = ["mkdir", "write", "fsync", "symlink", "linkat"]
CALLS += ["rename", "renameat", "renameat2", "unlinkat"]
NAMES = ["one", "two"]


def versions(machine):
    """What each skill's files say. Whole skills have one answer."""
    folders = [machine.project / ".agents/skills" / name for name in NAMES]
    return [[file.read_text() for file in sorted(it.glob("*.txt"))] for it in folders]


def release(machine, version):
    for name in NAMES:
        machine.skill(f"../up/{name}")
        machine.write(f"../up/{name}/a.txt", version)
        machine.write(f"../up/{name}/b.txt", version)


@pytest.mark.parametrize("fault", ["signal=KILL", "signal=INT", "error=ENOSPC"])
@pytest.mark.parametrize("command", ["add", "update", "remove"])
def test_each_skill_is_wholly_old_or_wholly_new(machine, tmp_path, command, fault):
    add = ["add", "../up", "--all", "--agent", "claude-code"]
    arguments = {"add": add, "update": ["update"], "remove": ["remove", *NAMES]}[command]
    release(machine, "old")
    if command != "add":
        machine.run("savoir", *add)
    if command == "update":
        machine.write(".agents/skills/one/mine.md", "my work")
        machine.write(".agents/skills/two/node_modules/left/index.js", "my package")
    release(machine, "new")
    before, after = versions(machine)[0], [] if command == "remove" else ["new", "new"]
    for folder in (machine.home, machine.project):
        shutil.copytree(folder, f"{folder}.start", symlinks=True)
    machine.env["RAYON_NUM_THREADS"] = "1"

    stops = 0
    for call in CALLS:
        for number in itertools.count(1):
            for folder in (machine.home, machine.project):
                shutil.rmtree(folder)
                shutil.copytree(f"{folder}.start", folder, symlinks=True)
            log, inject = tmp_path / "log", f"inject=?{call}:{fault}:when={number}"
            strace = ["strace", "-f", "-o", log, "-e", f"trace=?{call}", "-e", inject]
            code = machine.attempt(*strace, "savoir", *arguments).returncode
            if not any(mark in log.read_text() for mark in ("INJECTED", "killed by")):
                break
            stops += 1
            where = f"{call} {number}"
            assert all(it in (before, after) for it in versions(machine)), where
            package = machine.project / ".agents/skills/two/node_modules/left/index.js"
            assert package.exists() == (command == "update"), where
            assert code != 0 or versions(machine) == [after, after], where
            machine.run("savoir", "sync", "--locked")
            assert versions(machine) in ([before, before], [after, after]), where
            assert not list(machine.project.rglob(".savoir-*")), where
            assert (machine.project / ".agents/skills/one/mine.md").exists() == (
                command == "update"
            )
    assert stops > 15
