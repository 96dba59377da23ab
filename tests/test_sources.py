"""Installing over smart HTTP, from sites, and from what npm's `skills` recorded."""

import hashlib
import json
import random
import socket

import pexpect
import pytest


@pytest.fixture
def repository(machine, web):
    machine.skill("../web/team/up.git/skills/pdf")
    machine.write("../web/team/up.git/skills/pdf/a_b", "x")
    machine.write("../web/team/up.git/skills/pdf/a-b", "y")
    machine.skill("../web/team/up.git/skills/film")
    machine.path("../web/team/up.git/skills/film/reel").write_bytes(
        random.Random(1).randbytes(2 << 20)
    )
    machine.commit("../web/team/up.git")
    return f"{web.url}/team/up.git"


def test_one_small_skill_does_not_download_the_rest(machine, web, repository):
    said = machine.said("add", repository.replace("//", "//me:hunter2@"), "--skill", "pdf")
    machine.run("rm", "-r", ".agents", machine.home / ".cache")
    machine.run("savoir", "sync")
    assert machine.path(".agents/skills/pdf/a_b").read_text() == "x"
    assert web.git_bytes < 50_000
    stored = machine.path("savoir.lock").read_text() + machine.path("savoir.toml").read_text()
    failed = machine.said("add", f"{web.url}/no.git".replace("//", "//me:hunter2@"), codes=[2])
    assert "hunter2" not in said + stored + failed


def test_a_tree_url_may_name_a_branch_with_a_slash(machine, repository):
    machine.run("git", "-C", "../web/team/up.git", "branch", "team/next")
    machine.run("savoir", "add", repository[:-4] + "/-/tree/team/next/skills/pdf")
    assert 'ref = "team/next"' in machine.path("savoir.lock").read_text()


def test_a_silent_server_is_given_up_on(machine):
    with socket.create_server(("127.0.0.1", 0)) as server:
        for path in ("a.git", "a.zip"):
            url = f"http://127.0.0.1:{server.getsockname()[1]}/{path}"
            assert "cannot fetch" in machine.said("add", url, "--timeout", "1", codes=[2])


def test_a_site_is_installed_only_whole_and_with_the_right_digest(machine, web):
    folder = "../web/.well-known/skills"
    machine.skill(f"{folder}/pdf")
    entry = {"name": "pdf", "description": "d", "files": ["SKILL.md", "gone.md"]}
    machine.write(f"{folder}/index.json", json.dumps({"skills": [entry]}))
    assert "gone.md" in machine.said("add", web.url, codes=[2])
    machine.write(f"{folder}/pdf/gone.md", "back")
    machine.run("savoir", "add", web.url, "--global")
    assert machine.path("~/.agents/skills/pdf/gone.md").read_text() == "back"

    right = hashlib.sha256(machine.path(f"{folder}/pdf/SKILL.md").read_bytes()).hexdigest()
    for digest, code in (("0" * 64, 1), (right, 0)):
        entry |= {"type": "skill-md", "url": "pdf/SKILL.md", "digest": f"sha256:{digest}"}
        schema = "https://schemas.agentskills.io/discovery/0.2.0/schema.json"
        machine.write(f"{folder}/index.json", json.dumps({"$schema": schema, "skills": [entry]}))
        machine.run("savoir", "add", web.url, codes=[code])
        assert machine.path(".agents/skills/pdf").exists() == (code == 0)


@pytest.mark.parametrize(
    ("level", "lock"), [([], "skills-lock.json"), (["-g"], "~/.agents/.skill-lock.json")]
)
def test_import_adopts_the_version_that_npm_skills_installed(machine, repository, level, lock):
    machine.run("skills", "add", repository, "-s", "pdf", "-a", "codex", "-y", *level)
    recorded = machine.path(lock).read_bytes()
    machine.write("../web/team/up.git/skills/pdf/a_b", "moved on")
    machine.commit("../web/team/up.git")
    machine.run("savoir", "import", *level)
    machine.run("savoir", "sync", "--check", *level)
    assert machine.json("outdated", *level)["skills"][0]["change"] == "content"
    assert machine.path(lock).read_bytes() == recorded


@pytest.mark.parametrize("command", ["import", "sync"])
def test_many_skills_of_one_repository_share_their_requests(machine, web, command):
    names, url = [f"skill-{n}" for n in range(30)], f"{web.url}/team/many.git"
    for name in names:
        machine.skill(f"../web/team/many.git/skills/{name}")
    machine.commit("../web/team/many.git")
    if command == "import":
        machine.run("skills", "add", url, "-s", "*", "-a", "codex", "-y")
    else:
        machine.write("savoir.toml", "".join(f'[skills.{it}]\nsource = "{url}"\n' for it in names))
    web.git_requests = 0
    machine.run("savoir", command)
    assert web.git_requests < 10
    assert all(f"skills/{it}" in machine.path("savoir.lock").read_text() for it in names)


@pytest.mark.parametrize(("answer", "code"), [("y", 0), ("n", 1)])
def test_a_terminal_is_offered_the_skills_that_are_not_refused(machine, repository, answer, code):
    machine.write("../web/team/up.git/skills/film/SKILL.md", "No frontmatter.")
    machine.commit("../web/team/up.git")
    add = pexpect.spawn(
        "savoir", ["add", repository, "--all"], env=machine.env, cwd=machine.project
    )
    add.expect("1 of the 2 skills cannot be installed")
    add.expect("Install the 1 other skill")
    add.send(answer)
    add.expect(pexpect.EOF)
    assert add.wait() == code
    assert machine.path(".agents/skills/pdf").exists() == (answer == "y")
