"""Copilot CLI and Mistral Vibe. Nobody is there to ask, so whatever needs consent is refused."""

import json
import re

import clients
import pytest
from clients import COPILOT, VIBE
from mock_model import Call
from test_agents import OFFER, REQUEST, needed_skill
from test_search import BODY, NOTE, PROMPT, long_skill

LIBRARY = "~/.local/share/savoir/library"
HOMES = {COPILOT: "~/.copilot", VIBE: "~/.vibe"}
HOOK_FILE = "~/.copilot/hooks/zz-savoir.json"
both = pytest.mark.parametrize("agent", [COPILOT, VIBE])

# Frontmatters that at least one agent reads differently from the others.
HEADERS = {
    "tabs": "metadata:\n\ta: b\n",
    "tab-after": "a:\tb\n",
    "twice": "a: b\na: c\n",
    "colon": "note: a: b\n",
    "hint": "argument-hint: [a]\n",
    "tools": "allowed-tools: 3\n",
    "licence": "license: [a]\n",
    "metadata": "metadata: text\n",
    "manual": "disable-model-invocation: true\n",
    "quoted": 'disable-model-invocation: "false"\n',
}
FILES = {
    "bom": "\ufeff---\r\nname: zz-bom\r\ndescription: A.\r\n---\r\n",
    "blank": "\n---\nname: zz-blank\ndescription: A.\n---\n",
    "comment": "<!-- a -->\n---\nname: zz-comment\ndescription: A.\n---\n",
    "nameless": "---\ndescription: A.\n---\n",
    "undescribed": "---\nname: zz-undescribed\n---\nText.\n",
    "spaced": "---\nname: zz Spaced\ndescription: A.\n---\n",
    "accent": "---\nname: zz-résumé\ndescription: A.\n---\n",
    "long": f"---\nname: zz-long\ndescription: {'a' * 1025}\n---\n",
}


@pytest.fixture(autouse=True)
def configured(machine):
    clients.configure_copilot(machine)
    clients.configure_vibe(machine)


def patch(machine, file, **keys):
    path = machine.path(file)
    path.write_text(json.dumps((json.loads(path.read_text()) if path.exists() else {}) | keys))


def verdicts(machine, agent):
    skills = machine.json("doctor", "--agent", agent)["skills"]
    return {skill["name"]: skill["agents"][agent]["status"] for skill in skills}


def is_connected(machine, agent):
    return machine.json("doctor", "--agent", agent)["agents"][0]["connected"]


@both
def test_list_agrees_with_the_client_and_disable_reaches_it(machine, agent):
    roots = [".agents", ".claude", ".github", ".vibe", "~/.agents", "~/.claude", *HOMES.values()]
    for at, root in enumerate(roots):
        for depth, above in enumerate(["", "a/b/", ".hidden/", f"zz{at}-0/"]):
            machine.skill(f"{root}/skills/{above}zz{at}-{depth}")
        machine.skill(f"{root}/skills/zz-twin", f"From root {at}.")
    for name, header in HEADERS.items():
        machine.skill(f".agents/skills/zz-{name}", header=header)
    for name, text in FILES.items():
        machine.write(f".agents/skills/zz-{name}/SKILL.md", text)
    for name, policy in {"policy": "allow_implicit_invocation: false", "typo": "a: b"}.items():
        machine.skill(f".agents/skills/zz-{name}")
        machine.write(f".agents/skills/zz-{name}/agents/openai.yaml", f"policy:\n  {policy}\n")
    machine.skill("~/added/zz-added")
    patch(machine, "~/.copilot/settings.json", skillDirectories=[str(machine.path("~/added"))])
    with machine.path("~/.vibe/config.toml").open("a") as settings:
        settings.write('skill_paths = ["~/added"]\n')
    machine.skill("~/.agents/skills/zz-off")
    machine.skill("~/.agents/skills/zz-on")
    machine.run("savoir", "disable", "zz-off", "zz-on")
    machine.run("savoir", "enable", "zz-on")

    request = clients.ask(machine, agent, "hello")
    real = sorted(re.findall(r"<name>(zz.*?)</name>", request))
    listed = machine.json("list", "--agent", agent)["skills"]
    listed = {it["name"]: it for it in listed if it["enabled"] and it["implicit"]}
    assert sorted(listed) == real
    assert {"zz-on", "zz-added"} <= set(real) and "zz-off" not in real
    assert listed["zz-twin"]["description"] in request


@both
def test_a_skill_is_found_loaded_and_read_and_the_files_come_back(machine, agent):
    long_skill(machine)
    machine.write(f"{LIBRARY}/zymurgy/table.md", "Library table <b>")
    machine.skill("~/.agents/skills/doorknobs", "Polishes brass doorknobs.")
    machine.write("~/.agents/skills/doorknobs/pastes.md", "List of pastes")
    machine.skill(".agents/skills/gutters", "Unblocks the gutters of a roof.")
    machine.skill("~/away/kites", "Mends kites.")
    machine.write("~/away/kites/knots.md", "List of knots")
    linked = machine.path("~/.agents/skills/kites")
    linked.symlink_to(machine.path("~/away/kites"))
    machine.write("~/secret.txt", "Not for the model")
    machine.write("~/.vibe/AGENTS.md", "Answer in French.")
    home = machine.path(HOMES[agent])
    before = {file: file.read_bytes() for file in home.iterdir() if file.name != "config.json"}
    machine.run("savoir", "connect", agent)

    own = machine.path("~/.agents/skills/doorknobs")
    clients.script(
        machine,
        clients.mcp_call(agent, "search_skills", query=REQUEST),
        clients.mcp_call(agent, "activate_skill", name="zymurgy"),
        clients.mcp_call(agent, "read_skill_resource", name="zymurgy", path="table.md"),
        clients.mcp_call(agent, "search_skills", query="Unblock the gutters of the roof"),
        clients.skill_call(agent, own),
        clients.read_call(agent, own / "pastes.md"),
        clients.skill_call(agent, linked),
        clients.mcp_call(agent, "read_skill_resource", name="kites", path="knots.md"),
        clients.read_call(agent, machine.path("~/secret.txt")),
        clients.shell_call(agent, "savoir new made"),
    )
    request = clients.ask(machine, agent, PROMPT)
    assert (NOTE if agent == COPILOT else "tools.mcp_savoir.search_skills({ query") in request
    assert "zymurgy [most likely]" in request and "gutters [most likely]" in request
    assert BODY in request and request.count("Wait a little.") >= 700
    assert "Library table <b>" in request
    assert "Steps of doorknobs" in request and "List of pastes" in request
    assert "List of knots" in request
    assert "Not for the model" not in request and not list(machine.project.rglob("made"))
    assert is_connected(machine, agent)

    machine.run("savoir", "disconnect", agent)
    assert {file: file.read_bytes() for file in before} == before
    assert not machine.path(HOOK_FILE).exists()
    assert not machine.path("~/.copilot/mcp-config.json").exists()


def test_vibe_follows_the_note_of_a_project_with_its_list_hidden(machine):
    needed_skill(machine, "~/.vibe/skills")
    machine.skill("~/.vibe/skills/other", "Polishes brass doorknobs.")
    machine.run("savoir", "connect", VIBE, "--project", "--hide-list")

    def run_the_notes_code(request):
        code = re.search(r"`(async function main\(\) \{ return tools.mcp_savoir.*?)`", request)
        machine.model.reply = lambda _: "ok"
        return Call("run_typescript", {"code": json.loads(f'"{code[1]}"').replace("TASK", REQUEST)})

    machine.model.reply = run_the_notes_code
    request = clients.ask(machine, VIBE, PROMPT)
    assert "Steps of zymurgy" in request and "doorknobs" not in request
    assert is_connected(machine, VIBE)

    machine.path("~/.vibe/trusted_folders.toml").unlink()
    assert "mcp_savoir" not in clients.ask(machine, VIBE, PROMPT)
    assert not is_connected(machine, VIBE)


def test_copilots_budget_is_predicted_and_the_hook_makes_up_for_it(machine):
    for number in range(600):
        machine.skill(f"~/.agents/skills/filler-{number}", f"Handles the topic{number} reports.")
    needed_skill(machine, "~/.agents/skills")
    machine.run("savoir", "connect", COPILOT)
    request = clients.ask(machine, COPILOT, REQUEST)
    assert "Calibrates a zymurgy" in request and "load it with the skill tool" in request

    described = set(re.findall(r"<name>(filler-\d+)</name>", request))
    named = set(re.findall(r"filler-\d+", request)) - described
    statuses = verdicts(machine, COPILOT)
    assert described == {name for name, status in statuses.items() if status == "ok"}
    assert named == {name for name, status in statuses.items() if status == "name only"}
    assert described and named and statuses["zymurgy"] == "omitted"


def test_the_hook_follows_copilots_conversation(machine):
    needed_skill(machine, "~/.agents/skills")
    machine.skill(f"{LIBRARY}/doorknobs", "Polishes brass doorknobs.")
    machine.skill(f"{LIBRARY}/migrations", "House rules.", 'paths: ["db/*.sql"]\n')
    machine.write("db/one.sql", "select 1;\n")
    machine.run("savoir", "connect", COPILOT)
    machine.run("savoir", "connect", COPILOT, "--project")
    clients.script(
        machine,
        clients.skill_call(COPILOT, machine.path("~/.agents/skills/zymurgy")),
        clients.read_call(COPILOT, machine.path("db/one.sql")),
        *clients.subagent_calls(COPILOT, "See to the side job"),
        "The side job is done.",
        "Shall I polish the brass doorknobs?",
    )
    assert clients.ask(machine, COPILOT, PROMPT).count(NOTE) == 1
    [of_subagent] = [request for request in machine.model.requests if PROMPT not in request]
    assert of_subagent.count(NOTE) == 1

    request = clients.ask(machine, COPILOT, "yes, do that", resume=True)
    assert "- doorknobs [" in request and "- migrations [for" in request
    assert "- zymurgy [" not in clients.ask(machine, COPILOT, REQUEST, resume=True)
    assert "- doorknobs [" not in clients.compact(machine, COPILOT)
    request = clients.ask(machine, COPILOT, REQUEST, resume=True)
    assert "- zymurgy [" in request and NOTE in request


def test_copilot_runs_the_hook_of_claude_code_which_then_takes_no_offer_away(machine):
    needed_skill(machine, LIBRARY)
    machine.run("savoir", "connect", "claude-code", "--project")
    assert OFFER not in clients.ask(machine, COPILOT, REQUEST)
    machine.run("savoir", "connect", COPILOT)
    assert "Steps of zymurgy" in clients.ask(machine, COPILOT, REQUEST, resume=True)


def test_in_copilot_the_text_of_the_users_own_hook_stays(machine):
    needed_skill(machine, LIBRARY)
    own = {"type": "command", "command": """echo '{"additionalContext": "My own text"}'"""}
    patch(machine, "~/.copilot/hooks/team.json", hooks={"UserPromptSubmit": [own]})
    machine.run("savoir", "connect", COPILOT)
    request = clients.ask(machine, COPILOT, REQUEST)
    assert "My own text" in request and OFFER not in request


def add_comment(machine):
    machine.write(HOOK_FILE, "// Mine\n" + machine.path(HOOK_FILE).read_text())


def connect_an_untrusted_project(machine):
    machine.run("savoir", "disconnect", COPILOT)
    machine.run("savoir", "connect", COPILOT, "--project")
    machine.write("~/.copilot/config.json", "{}")


def turn_off_in(file):
    return lambda machine: patch(machine, file, disableAllHooks=True)


@pytest.mark.parametrize(
    ("change", "runs"),
    [
        (add_comment, False),
        (connect_an_untrusted_project, False),
        (turn_off_in(HOOK_FILE), False),
        (turn_off_in(".github/copilot/settings.local.json"), False),
        (turn_off_in("~/.copilot/settings.json"), True),
    ],
)
def test_doctor_knows_when_copilot_runs_the_hook(machine, change, runs):
    needed_skill(machine, LIBRARY)
    machine.run("savoir", "connect", COPILOT)
    change(machine)
    assert is_connected(machine, COPILOT) == runs
    assert (OFFER in clients.ask(machine, COPILOT, REQUEST)) == runs
