"""What the manual shows and `cargo test` cannot run: a real agent, Python and TypeScript."""

import json
import re
import shutil
import sys

import clients
import pytest
from conftest import REPOSITORY

EXAMPLES = REPOSITORY / "examples"


@pytest.mark.parametrize(
    "command",
    [
        [sys.executable, EXAMPLES / "python/context.py"],
        ["node", EXAMPLES / "typescript/context.mts"],
    ],
)
def test_an_example_gives_the_catalog_and_the_skill_that_fires(machine, command):
    printed = machine.run(*command, EXAMPLES / "skills", "--Je veux créer une branche GitFlow")
    assert "release-notes" in printed and "Start a branch from `develop`" in printed
    assert "<skill_content" not in machine.run(*command, EXAMPLES / "skills", "Bonjour")


def texts_in(value):
    if isinstance(value, str):
        return [value]
    children = (
        value.values() if isinstance(value, dict) else value if isinstance(value, list) else []
    )
    return [text for child in children for text in texts_in(child)]


@pytest.mark.parametrize("page", ["README.md", "README.fr.md"])
def test_the_readme_shows_what_codex_sends_with_and_without_savoir(machine, page):
    text = (REPOSITORY / page).read_text()
    (prompt,) = re.findall(r"^> (.*)$", text, re.M)
    without, added = re.findall(r"```text\n(.*?)\n```", text, re.S)

    def sent():
        request = json.loads(clients.ask(machine, "codex", prompt))
        return "\n".join(texts_in(request)).replace(str(machine.home), "/home/developer")

    def has(sent, shown):
        return " ".join(shown.split()) in " ".join(sent.split())

    shutil.copytree(EXAMPLES / "skills", machine.path("~/.agents/skills"))
    before = sent()
    machine.run("savoir", "connect", "codex")
    clients.trust_codex_hooks(machine)
    after = sent()
    assert has(before, without), before
    assert has(after, added) and not has(before, added), after
