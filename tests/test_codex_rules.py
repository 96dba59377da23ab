"""Rules that a user types in Codex's settings, against the real Codex."""

import clients


def test_codex_and_savoir_read_a_typed_rule_alike(machine):
    for name in ("zz-home", "zz-relative", "zz-folder"):
        machine.skill(f"~/.agents/skills/{name}")
    with machine.path("~/.codex/config.toml").open("a") as settings:
        for path in (
            "~/.agents/skills/zz-home/SKILL.md",
            "../.agents/skills/zz-relative/SKILL.md",
            "~/.agents/skills/zz-folder",
        ):
            settings.write(f"\n[[skills.config]]\npath = '{path}'\nenabled = false\n")
    listed = machine.json("list", "--agent", "codex")["skills"]
    for names in (clients.loaded(machine, "codex"), [it["name"] for it in listed if it["enabled"]]):
        assert [name for name in names if name.startswith("zz")] == ["zz-folder"]
