"""The skills that an administrator installs for every user, in a mount namespace."""

import json


def test_they_come_after_the_users_own(machine):
    machine.skill("../etc/codex/skills/policy", "The company's rules.")
    machine.skill("~/.agents/skills/policy", "My rules.")
    line = "mount --bind ../etc /etc && savoir list --json"
    skills = json.loads(machine.run("unshare", "--mount", "sh", "-c", line))["skills"]
    assert [it["id"] for it in skills][:2] == ["user:policy", "admin:policy"]
    assert skills[1]["path"] == "/etc/codex/skills/policy/SKILL.md"
