"""Plugins, commands and subfolders, installed with each real client's own commands."""

import json
import re

import clients
import pytest

REQUEST = "Please calibrate the zymurgy hydrometer for this wort"
ZYMURGY = "Calibrates a zymurgy hydrometer for wort. Use when brewing."


def command(machine, path, description="Runs a step."):
    machine.write(path, f"---\ndescription: {description}\n---\nSteps of {path}.\n")


def marketplace(machine):
    """A marketplace with a plugin of each common layout. Returns its folder and their names."""
    manifests = {
        "zz-usual": {},
        "zz-moved": {"skills": "./extra", "commands": ["./tasks", "./one/single.md"]},
        "zz-picked": {"skills": ["./parts/chosen"]},
        "zz-alone": {},
        "zz-off": {},
    }
    for name, keys in manifests.items():
        manifest = json.dumps({"name": name, "version": "1.0.0"} | keys)
        machine.write(f"../market/{name}/.claude-plugin/plugin.json", manifest)
    machine.skill("../market/zz-usual/skills/zymurgy", ZYMURGY)
    machine.skill("../market/zz-usual/skills/by-hand", header="disable-model-invocation: true\n")
    machine.write(
        "../market/zz-usual/skills/folder/SKILL.md", "---\nname: other\ndescription: A.\n---\nB\n"
    )
    for skill in [
        "zz-usual/skills/plain",
        "zz-usual/skills/group/deep",
        "zz-moved/skills/default",
        "zz-moved/extra/added",
        "zz-picked/parts/chosen",
        "zz-picked/parts/left",
        "zz-alone",
        "zz-off/skills/unused",
        "skills/shared",
        "skills/not-shared",
    ]:
        machine.skill(f"../market/{skill}")
    for path in [
        "zz-usual/commands/review.md",
        "zz-usual/commands/git/sync.md",
        "zz-moved/commands/replaced.md",
        "zz-moved/tasks/task.md",
        "zz-moved/one/single.md",
    ]:
        command(machine, f"../market/{path}")
    machine.write("../market/zz-usual/commands/undescribed.md", "Just do it.\n")
    plugins = [{"name": name, "source": f"./{name}"} for name in manifests]
    plugins.append(
        {"name": "zz-top", "source": "./", "strict": False, "skills": ["./skills/shared"]}
    )
    catalog = {"name": "market", "owner": {"name": "Someone"}, "plugins": plugins}
    machine.write("../market/.claude-plugin/marketplace.json", json.dumps(catalog))
    return machine.project.parent / "market", [plugin["name"] for plugin in plugins]


def install(machine, program, verb):
    folder, names = marketplace(machine)
    machine.run(program, "plugin", "marketplace", "add", str(folder))
    for name in names:
        machine.run(program, "plugin", verb, f"{name}@market")


def offered(skills):
    return sorted(
        it["name"] for it in skills if "zz" in it["name"] and it["enabled"] and it["implicit"]
    )


def assert_savoir_sees(machine, agent, real):
    assert offered(machine.json("list", "--agent", agent)["skills"]) == sorted(real)
    assert offered(machine.json("list")["skills"]) == sorted(real)


def shown_by_claude(request):
    return set(re.findall(r"\\n- ([\w:/-]*zz[\w:-]*?)(?=: | \(|\\n)", request))


def tool_results(request):
    messages = [it["content"] for it in json.loads(request)["messages"]]
    parts = [part for content in messages if isinstance(content, list) for part in content]
    return [part for part in parts if part["type"] == "tool_result"]


def test_claude_code_has_the_skills_that_savoir_lists(machine):
    install(machine, "claude", "install")
    machine.run("claude", "plugin", "disable", "zz-off@market")
    # A marketplace that is a folder is read in place.
    machine.skill("../market/zz-usual/skills/later")
    for top, tag in (("~/.claude", "user"), (".claude", "project")):
        machine.skill(f"{top}/skills/zz-{tag}")
        machine.skill(f"{top}/skills/zz-copy")
        command(machine, f"{top}/commands/zz-{tag}-ship.md")
        command(machine, f"{top}/commands/zz-{tag}.md", "Loses to the skill.")
        command(machine, f"{top}/commands/zz-twice.md", f"That of the {tag}.")
        machine.write(f"{top}/commands/db/zz-{tag}.md", "# Migrate the database\n")
    machine.write("~/.claude/skills/kit/.claude-plugin/plugin.json", '{"name": "zz-kit"}')
    machine.skill("~/.claude/skills/kit/skills/inside")
    machine.skill("apps/web/.claude/skills/zz-web")
    machine.skill("apps/web/.claude/skills/zz-project", "For the site.")
    machine.skill("scratch/.claude/skills/zz-ignored")
    machine.write(".gitignore", "scratch/\n")
    reads = []
    for file in ("apps/web/a.txt", "scratch/a.txt"):
        machine.write(file, "a")
        reads.append(clients.read_call("claude-code", machine.path(file)))
    clients.script(machine, *reads)

    real = shown_by_claude(clients.ask(machine, "claude-code", "hello"))
    assert {"zz-moved:default", "zz-moved:added", "db:zz-user", "apps/web:zz-project"} <= real
    assert len(real) == 24
    assert_savoir_sees(machine, "claude-code", real)

    # What the hidden list no longer describes, the hook offers, by a name that loads.
    said = machine.said("connect", "claude-code", "--hide-list")
    assert "cannot offer" not in said
    clients.script(machine, clients.Call("Skill", {"skill": "zz-usual:zymurgy"}))
    request = clients.ask(machine, "claude-code", REQUEST)
    assert "- zz-usual:zymurgy [most likely" in request and "Steps of zymurgy" in request

    # It blocks exactly the skills that savoir takes to be off.
    assert "claude plugin disable" in machine.said("disable", "zz-usual:zymurgy", "zz-user-ship")
    path = machine.path("~/.claude/settings.json")
    settings = json.loads(path.read_text())
    settings["permissions"]["deny"] += [
        "Skill(zz-moved:*)",
        "Skill(plain)",
        "Skill(/zz-twice)",
        "Skill(zz-project-sh *)",
        "Skill(zz-cop*)",
    ]
    settings["skillOverrides"] |= {"zz-usual:review": "off", "zz-twice": "on"}
    path.write_text(json.dumps(settings))
    names = sorted(real - {"zz-web", "apps/web:zz-project"})
    clients.script(machine, *[clients.Call("Skill", {"skill": name}) for name in names])
    results = tool_results(clients.ask(machine, "claude-code", "hello"))
    loads = {name for name, it in zip(names, results, strict=True) if not it.get("is_error")}
    assert "zz-usual:review" in loads and not {"zz-usual:zymurgy", "zz-user-ship"} & loads
    listed = offered(machine.json("list", "--agent", "claude-code")["skills"])
    assert set(listed) & set(names) == loads


def test_claude_code_obeys_the_managed_switches_that_savoir_reads(machine):
    for name in ("zz-main", "zz-addition", "zz-free"):
        machine.skill(f"~/.claude/skills/{name}")
    machine.write("~/.claude/settings.json", '{"skillOverrides": {"zz-main": "on"}}')
    for file, overrides in {
        "managed-settings.json": {"zz-main": "off", "zz-addition": "on"},
        "managed-settings.d/10-team.json": {"zz-addition": "off"},
    }.items():
        machine.write(f"../etc/claude-code/{file}", json.dumps({"skillOverrides": overrides}))
    line = (
        "mount --bind ../etc /etc && claude -p hello >&2 && savoir list --agent claude-code --json"
    )
    skills = json.loads(machine.run("unshare", "--mount", "sh", "-c", line))["skills"]
    assert shown_by_claude(max(machine.model.requests, key=len)) == {"zz-free"}
    assert offered(skills) == ["zz-free"]


def test_codex_has_the_skills_that_savoir_lists(machine):
    install(machine, "codex", "add")
    machine.write(".codex/config.toml", '[plugins."zz-off@market"]\nenabled = false\n')
    # Only Claude Code reads that key, so Codex would offer the skill and savoir would not.
    machine.run("savoir", "disable", "zz-usual:by-hand", "zz-usual:plain")
    request = clients.ask(machine, "codex", "hello")
    real = set(re.findall(r"\\n- (zz[\w:-]+): ", request))
    assert {"zz-moved:added", "zz-usual:deep", "zz-usual:source-command-review"} <= real
    assert not {"zz-moved:default", "zz-usual:plain", "zz-off:unused"} & real
    assert_savoir_sees(machine, "codex", real)

    assert "zz-" not in machine.said("connect", "codex", "--hide-list")
    clients.trust_codex_hooks(machine)
    assert "- zz-usual:zymurgy [most likely" in clients.ask(machine, "codex", REQUEST)
    request = clients.ask(machine, "codex", "$zz-usual:zymurgy go")
    assert request.count("Steps of zymurgy") == 1 and "no skill is named" not in request


def test_gemini_cli_has_the_skills_that_savoir_lists(machine):
    trusted = {str(machine.project.parent): "TRUST_FOLDER"}
    machine.write("~/.gemini/trustedFolders.json", json.dumps(trusted))
    for name, verb in {"copied": "install", "linked": "link", "off": "install"}.items():
        manifest = json.dumps({"name": name, "version": "1.0.0"})
        machine.write(f"../{name}/gemini-extension.json", manifest)
        machine.skill(f"../{name}/skills/zz-{name}", ZYMURGY if verb == "link" else "Does a thing.")
        machine.skill(f"../{name}/skills/zz-{name}-too")
        machine.run("gemini", "extensions", verb, str(machine.project.parent / name), "--consent")
    machine.run("gemini", "extensions", "disable", "off", "--scope", "workspace")
    machine.run("savoir", "disable", "zz-copied-too")
    real = [name for name in clients.loaded(machine, "gemini-cli") if "zz" in name]
    assert sorted(real) == ["zz-copied", "zz-linked", "zz-linked-too"]
    assert_savoir_sees(machine, "gemini-cli", real)

    said = machine.said("connect", "gemini-cli", "--hide-list")
    assert "zz-" not in said and "subagent, unless you add `--mcp`" in said
    assert "- zz-linked [most likely" in clients.ask(machine, "gemini-cli", REQUEST)


@pytest.mark.parametrize("name", ["agent-skills", "claude-skills", "my-claude-tools"])
def test_pack_refuses_the_names_that_claude_code_does(machine, name):
    machine.skill("skills/demo", "Does a thing. Use when the user asks for a thing.")
    machine.run("savoir", "pack", "skills", "--plugin=free", "--out", "out")
    for file in machine.path("out").rglob(".claude-plugin/*.json"):
        file.write_text(file.read_text().replace('"free"', f'"{name}"'))
    steps = [("marketplace", "add", "./out"), ("validate", "out/plugins/free")]
    is_taken = all(machine.attempt("claude", "plugin", *step).returncode == 0 for step in steps)
    packed = machine.attempt("savoir", "pack", "skills", f"--plugin={name}", "--out", "other")
    assert (packed.returncode == 0) == is_taken == (name == "my-claude-tools")
