"""The hybrid ranker, with the real model that `tests/run` fetched."""

import json
import shutil
import subprocess

import pytest
from conftest import BINARIES, REPOSITORY, until

MODELS = REPOSITORY / "target/huggingface"


@pytest.fixture
def skills(machine):
    machine.env["HF_HOME"] = str(MODELS)
    shutil.copytree(REPOSITORY / "examples/skills", machine.path(".agents/skills"))
    machine.skill(".agents/skills/garden", "Plans when to sow, water and harvest vegetables.")
    machine.skill(".agents/skills/chiens", "Dresse un chiot : promenade, aboiements, propreté.")


def best(machine, request, *flags):
    return [it["name"] for it in machine.json("match", request, *flags)["matches"][:1]]


def hook(machine, prompt):
    event = json.dumps({"hook_event_name": "UserPromptSubmit", "prompt": prompt})
    command = ["savoir", "hook", "--agent", "codex"]
    return subprocess.check_output(
        command, input=event, env=machine.env, cwd=machine.project, text=True
    )


def test_vectors_agree_with_the_reference_implementation():
    """bench/reference_vectors.py wrote the expected values, with sentence-transformers."""
    expected = json.loads((REPOSITORY / "tests/reference_vectors.json").read_text())
    texts = "\n".join(map(json.dumps, expected))
    folder = next(MODELS.glob("hub/*/snapshots/*"))
    output = subprocess.check_output(
        [BINARIES / "examples/vectors", folder], input=texts, text=True, env={}
    )
    for line, start in zip(output.splitlines(), expected.values(), strict=True):
        assert json.loads(line)[: len(start)] == pytest.approx(start, abs=1e-4)


def test_requests_cross_languages_and_only_changes_are_embedded(machine, skills):
    for request, name in [
        ("Quand semer et arroser mes légumes ?", "garden"),
        ("什么时候给蔬菜播种和浇水？", "garden"),
        ("野菜の種まきと収穫の時期を教えて", "garden"),
        ("My puppy barks all day", "chiens"),
        ("Je veux créer une branche GitFlow", "git-workflow"),
    ]:
        assert best(machine, request, "--ranker", "hybrid") == [name]
        assert best(machine, request) != [name] or name == "git-workflow"
    for request, fired in [
        ("Que fait ce code : print(sum([1,2,3]) / len([1,2,3]))", ["explain-self"]),
        ("Je veux créer une branche GitFlow", ["git-workflow"]),
        ("How do I rebase my branch onto main?", []),
    ]:
        assert machine.json("match", request, "--ranker", "hybrid")["fire"] == fired
    machine.skill(".agents/skills/garden", "Tunes a piano.")
    assert machine.json("index")["new_vectors"] == 1
    before = machine.json("match", "music", "--ranker", "hybrid")
    for file in machine.path("~/.cache/savoir/index/models").iterdir():
        file.write_bytes(file.read_bytes()[:-9])
    assert machine.json("match", "music", "--ranker", "hybrid") == before


def test_the_hook_neither_downloads_nor_waits(machine, skills, web):
    machine.write("~/.config/savoir/config.toml", 'ranker = "hybrid"\n')
    empty = machine.path("../no-models")
    machine.env |= {"HF_HOME": str(empty), "HF_ENDPOINT": web.url}
    assert "git-workflow" in hook(machine, "Je veux créer une branche GitFlow")
    assert not empty.exists()
    assert "cannot fetch the sentence model" in machine.said("index", codes=[2])
    machine.env["HF_HOME"] = str(MODELS)
    request = "什么时候给蔬菜播种、浇水和收获？"
    assert hook(machine, request) == ""
    assert "garden" in until(lambda: hook(machine, request))
