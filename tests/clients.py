"""Drives each real client, in a scratch home, against the mock model."""

import json
import re
import subprocess
from contextlib import contextmanager
from pathlib import Path

from mock_model import Call

AGENTS = ["codex", "claude-code", "gemini-cli", "opencode"]
COPILOT, VIBE = "github-copilot", "mistral-vibe"
TARGET = Path(__file__).resolve().parent.parent / "target"


def configure(machine):
    url = machine.model.url
    machine.write(
        "~/.codex/config.toml",
        'model_provider = "mock"\ncheck_for_update_on_startup = false\nanalytics.enabled = false\n'
        f'[model_providers.mock]\nname = "mock"\nbase_url = "{url}/v1"\nenv_key = "MOCK_KEY"\n'
        f'[projects."{machine.project}"]\ntrust_level = "trusted"\n',
    )
    gemini = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "privacy": {"usageStatisticsEnabled": False},
    }
    machine.write("~/.gemini/settings.json", json.dumps(gemini, indent=2))
    machine.write(
        "~/.gemini/trustedFolders.json", json.dumps({str(machine.project): "TRUST_FOLDER"})
    )
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{url}/v1", "apiKey": "dummy"},
        "models": {"m": {}},
    }
    opencode = {
        "$schema": "https://opencode.ai/config.json",
        "model": "mock/m",
        "provider": {"mock": provider},
    }
    machine.write("~/.config/opencode/opencode.json", json.dumps(opencode, indent=2))
    machine.env |= {
        "MOCK_KEY": "dummy",
        "ANTHROPIC_API_KEY": "dummy",
        "ANTHROPIC_BASE_URL": url,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "GEMINI_API_KEY": "dummy",
        "GOOGLE_GEMINI_BASE_URL": url,
        "OPENCODE_DISABLE_MODELS_FETCH": "1",
        "OPENCODE_DISABLE_AUTOUPDATE": "1",
        "npm_config_offline": "true",
    }


def configure_copilot(machine):
    machine.write("~/.copilot/config.json", json.dumps({"trustedFolders": [str(machine.project)]}))
    machine.env |= {
        "COPILOT_OFFLINE": "true",
        "COPILOT_PROVIDER_BASE_URL": f"{machine.model.url}/v1",
        "COPILOT_MODEL": "m",
        # It would unpack itself again in each home.
        "COPILOT_PKG_CACHE_HOME": str(TARGET / "copilot"),
    }


def configure_vibe(machine):
    machine.write(
        "~/.vibe/config.toml",
        'active_model = "m" # the mock\nenable_telemetry = false\nenable_update_checks = false\n'
        f'providers = [{{name = "mock", api_base = "{machine.model.url}/v1", '
        'api_key_env_var = "MOCK_KEY"}]\nmodels = [{name = "m", provider = "mock", alias = "m"}]\n',
    )
    machine.write("~/.vibe/trusted_folders.toml", f'trusted = ["{machine.project}"]\n')
    machine.env["PATH"] += f":{TARGET}/vibe/bin"
    machine.env["PYTHON_KEYRING_BACKEND"] = "keyring.backends.null.Keyring"


def ask(machine, agent, prompt, resume=False, flags=()):
    """The largest request that the model received for a prompt. What needs consent is refused."""
    command, again = {
        "codex": (["codex", "exec", "--skip-git-repo-check"], ["resume", "--last"]),
        "claude-code": (["claude", "-p", "--permission-mode", "default"], ["--continue"]),
        "gemini-cli": (["gemini", "--model", "gemini-2.5-pro"], ["--resume", "latest"]),
        "opencode": (["opencode", "run"], ["--continue"]),
        # It otherwise reads the temporary folder, which holds the scratch home, with no consent.
        COPILOT: (["copilot", "--disallow-temp-dir"], ["--continue"]),
        VIBE: (["vibe"], ["--continue"]),
    }[agent]
    machine.model.requests.clear()
    last = ["-p", prompt] if agent in ("gemini-cli", COPILOT, VIBE) else [prompt]
    machine.run(*command, *flags, *(again if resume else []), *last)
    return max(machine.model.requests, key=len, default="")


def skill_tool_flags(agent):
    """With nobody to ask for consent, Gemini CLI otherwise has no tool for skills."""
    return ["--allowed-tools=activate_skill"] if agent == "gemini-cli" else []


def shell_call(agent, line):
    if agent == "codex":
        return Call("exec_command", {"cmd": line})
    name = {"claude-code": "Bash", "gemini-cli": "run_shell_command"}.get(agent, "bash")
    return Call(name, {"command": line, "description": "Runs a command"})


def read_call(agent, path):
    return {
        "codex": shell_call("codex", f"cat {path}"),
        "claude-code": Call("Read", {"file_path": str(path)}),
        "gemini-cli": Call("read_file", {"file_path": str(path)}),
        "opencode": Call("read", {"filePath": str(path)}),
        COPILOT: Call("view", {"path": str(path)}),
        VIBE: Call("read_file", {"path": str(path)}),
    }[agent]


def skill_call(agent, folder):
    """The client's own way to load a skill."""
    return {
        "codex": read_call("codex", folder / "SKILL.md"),
        "claude-code": Call("Skill", {"skill": folder.name}),
        "gemini-cli": Call("activate_skill", {"name": folder.name}),
        "opencode": Call("skill", {"name": folder.name}),
        COPILOT: Call("skill", {"skill": folder.name}),
        VIBE: Call("skill", {"name": folder.name}),
    }[agent]


def mcp_call(agent, tool, **arguments):
    if agent == "codex":
        return Call(tool, arguments, namespace="mcp__savoir")
    if agent == COPILOT:
        return Call(f"savoir-{tool}", arguments)
    if agent == VIBE:
        call = f"tools.mcp_savoir.{tool}({json.dumps(arguments)})"
        return Call("run_typescript", {"code": f"async function main() {{ return {call}; }}"})
    prefix = {"claude-code": "mcp__savoir__", "gemini-cli": "mcp_savoir_", "opencode": "savoir_"}
    return Call(prefix[agent] + tool, arguments)


def subagent_calls(agent, task):
    """The calls that give a task to a subagent with a context of its own, and wait for it."""
    if agent == "codex":
        spawn = {"message": task, "task_name": "helper", "fork_turns": "none"}
        return [
            Call("spawn_agent", spawn, namespace="collaboration"),
            Call("wait_agent", {"timeout_ms": 60_000}, namespace="collaboration"),
        ]
    if agent == COPILOT:
        helper = {"name": "helper", "description": "Helps", "agent_type": "general-purpose"}
        return [Call("task", helper | {"prompt": task})]
    name, kind = {"claude-code": ("Agent", "general-purpose"), "opencode": ("task", "general")}[
        agent
    ]
    return [Call(name, {"description": "Helps", "prompt": task, "subagent_type": kind})]


def has_tools(request):
    """False for a request on the side, such as one for a title."""
    return '"tools": [{' in request


def script(machine, *replies):
    """Makes the model give these replies in turn, and then "ok"."""
    left = list(replies)
    machine.model.reply = lambda request: left.pop(0) if left and has_tools(request) else "ok"


def compact(machine, agent):
    """Makes the client compact the last conversation, and returns the model's last request."""
    if agent in ("claude-code", COPILOT):
        ask(machine, agent, "/compact", resume=True)
        return ask(machine, agent, "go on", resume=True)
    if agent == "codex":
        limit = ["--config", "model_auto_compact_token_limit=5"]
        ask(machine, agent, "go on", resume=True, flags=limit)
    elif agent == "gemini-cli":
        compress_gemini(machine)
    else:
        compact_opencode(machine)
    return machine.model.requests[-1]


def compress_gemini(machine):
    settings = machine.path("~/.gemini/settings.json")
    before = settings.read_text()
    ask(machine, "gemini-cli", "go on " * 4000, resume=True)
    settings.write_text(json.dumps(json.loads(before) | {"model": {"compressionThreshold": 0.001}}))
    summary = "<state_snapshot>So far.</state_snapshot>"
    machine.model.reply = lambda request: summary if "state_snapshot" in request else "ok"
    ask(machine, "gemini-cli", "go on", resume=True)
    settings.write_text(before)
    script(machine)


def compact_opencode(machine):
    """One reply reports a full window. It then compacts, and goes on by itself."""
    settings = {
        "provider": {"mock": {"models": {"m": {"limit": {"context": 100_000, "output": 1000}}}}},
        "compaction": {"tail_turns": 0},
    }
    sizes = [200_000]

    def reply(_):
        machine.model.prompt_tokens = sizes.pop() if sizes else 10
        return "ok"

    machine.model.reply = reply
    machine.env["OPENCODE_CONFIG_CONTENT"] = json.dumps(settings)
    ask(machine, "opencode", "go on", resume=True)
    del machine.env["OPENCODE_CONFIG_CONTENT"]
    script(machine)


@contextmanager
def codex_server(machine):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(
        ["codex", "app-server"], env=machine.env, cwd=machine.project, text=True, **pipes
    ) as server:

        def call(method, **params):
            print(
                json.dumps({"id": method, "method": method, "params": params}),
                file=server.stdin,
                flush=True,
            )
            return next(it for it in map(json.loads, server.stdout) if it.get("id") == method)[
                "result"
            ]

        call("initialize", clientInfo={"name": "test", "version": "1"})
        print('{"method": "initialized"}', file=server.stdin, flush=True)
        yield call
        server.terminate()


def trust_codex_hooks(machine):
    """What a user does with /hooks."""
    with codex_server(machine) as call:
        hooks = call("hooks/list", cwds=[str(machine.project)])["data"][0]["hooks"]
        trusted = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in hooks}
        call(
            "config/batchWrite",
            edits=[{"keyPath": "hooks.state", "value": trusted, "mergeStrategy": "upsert"}],
        )


def loaded(machine, agent):
    """The names of the skills that the client has on, bundled ones included."""
    if agent == "codex":
        with codex_server(machine) as call:
            skills = call("skills/list", cwds=[str(machine.project)], forceReload=True)["data"][0][
                "skills"
            ]
        return [skill["name"] for skill in skills if skill["enabled"]]
    request = ask(machine, agent, "hello", flags=skill_tool_flags(agent))
    if agent == "claude-code":
        return re.findall(r"\\n- ([\w-]+)(?=:|\\n)", request)
    return re.findall(r"<name>(.*?)</name>", request)
