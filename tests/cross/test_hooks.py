"""The hooks that savoir.exe registers, in each shell that an agent may give them to.

PowerShell does not start under Wine 8, so its Linux build reads the lines meant for it.
"""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[2]
TOOLS = REPOSITORY / "target/cross"
PROMPT = "Je veux créer une branche GitFlow"
FIRST_COMMAND = """
$errors = $null
$tree = [Management.Automation.Language.Parser]::ParseInput($env:LINE, [ref]$null, [ref]$errors)
if ($errors) { throw $errors[0] }
$tree.EndBlock.Statements[0].PipelineElements[0].CommandElements.Value
"""


def on_windows(path):
    return "Z:" + str(path).replace("/", "\\")


class Windows:
    """A scratch project, with savoir.exe and each agent's settings in a folder of this name."""

    def __init__(self, root, name):
        self.root, self.home, self.project = root, root / name, root / "project"
        shutil.copytree(REPOSITORY / "examples/skills", self.project / ".agents/skills")
        (self.home / "codex").mkdir(parents=True)
        self.savoir = self.home / "savoir.exe"
        shutil.copy(TOOLS / "build/x86_64-pc-windows-gnu/debug/savoir.exe", self.savoir)
        folders = {"CODEX_HOME": "codex", "COPILOT_HOME": "copilot", "GEMINI_CLI_HOME": "gemini"}
        folders |= {f"XDG_{it}_HOME": it for it in ("CONFIG", "CACHE", "DATA", "STATE")}
        self.env = {name: on_windows(self.home / folder) for name, folder in folders.items()}
        self.env |= {name: os.environ[name] for name in ("WINEPREFIX", "WINEDEBUG", "LC_ALL")}

    def run(self, *words, stdin="", **variables):
        """Wine gives Windows programs a file as it is, and a pipe of Linux as a broken handle."""
        given, printed = self.root / "in", self.root / "out"
        given.write_text(stdin)
        with given.open() as reader, printed.open("w") as writer:
            subprocess.run(
                [os.environ["WINE"], *words],
                stdin=reader,
                stdout=writer,
                stderr=writer,
                cwd=self.project,
                env=self.env | variables,
                timeout=120,
                check=False,
            )
        return printed.read_text(errors="replace")

    def connect(self, agent, file):
        """The entry that savoir registers for a prompt."""
        assert "is connected" in (said := self.run(self.savoir, "connect", agent)), said
        events = json.loads((self.home / file).read_text())["hooks"]
        return next(iter(events.values()))[0]["hooks"][0]


def words_in_powershell(line, home):
    command = [TOOLS / "powershell/bin/pwsh", "-NoProfile", "-Command", FIRST_COMMAND]
    env = {"LINE": line, "HOME": str(home), "PATH": "/usr/bin:/bin", "LC_ALL": "C.UTF-8"}
    env |= {"POWERSHELL_TELEMETRY_OPTOUT": "1", "DOTNET_ROOT": str(TOOLS / "powershell/lib/dotnet")}
    return subprocess.check_output(command, env=env, text=True).splitlines()


def words_in_bash(line, _home):
    return subprocess.check_output(["bash", "-c", f"printf '%s\\n' {line}"], text=True).splitlines()


@pytest.mark.parametrize("name", ["Zoé", "Zoé d'Arc (R&D)", "l’équipe $x `y`"])
def test_each_shell_reads_the_program_and_its_arguments(tmp_path, name):
    windows = Windows(tmp_path, name)
    codex = windows.connect("codex", "codex/hooks.json")
    gemini = windows.connect("gemini-cli", "gemini/.gemini/settings.json")
    copilot = windows.connect("github-copilot", "copilot/hooks/zz-savoir.json")
    for words_in, line, agent in [
        (words_in_powershell, codex["commandWindows"], "codex"),
        (words_in_bash, codex["commandWindows"], "codex"),
        (words_in_powershell, gemini["command"], "gemini-cli"),
        (words_in_powershell, copilot["powershell"], "github-copilot"),
        (words_in_bash, copilot["bash"], "github-copilot"),
    ]:
        program, *arguments = words_in(line, tmp_path)
        assert program.replace("/", "\\") == on_windows(windows.savoir)
        assert arguments == ["hook", "--agent", agent]


@pytest.mark.parametrize("name", ["Zoé", "Zoé d'Arc (R&D)"])
def test_cmd_runs_the_hook_of_codex(tmp_path, name):
    windows = Windows(tmp_path, name)
    line = windows.connect("codex", "codex/hooks.json")["commandWindows"]
    # Wine would escape the line's quotes in an argument. A variable reaches cmd as it is.
    said = windows.run("cmd", "/C", "%LINE%", stdin=json.dumps({"prompt": PROMPT}), LINE=line)
    assert "- git-workflow" in json.loads(said)["hookSpecificOutput"]["additionalContext"]
