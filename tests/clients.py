"""Drives each real client, in a scratch home, against the mock model."""

import json
import re
import subprocess
from contextlib import contextmanager

AGENTS = ["codex", "claude-code", "gemini-cli", "opencode"]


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


def ask(machine, agent, prompt, resume=False):
    """The largest request that the model received for a prompt."""
    command, again = {
        "codex": (["codex", "exec", "--skip-git-repo-check"], ["resume", "--last"]),
        "claude-code": (["claude", "-p"], ["--continue"]),
        "gemini-cli": (["gemini", "--model", "gemini-2.5-pro", "--yolo"], ["--resume", "latest"]),
        "opencode": (["opencode", "run"], ["--continue"]),
    }[agent]
    machine.model.requests.clear()
    machine.run(
        *command, *(again if resume else []), *(["-p"] if agent == "gemini-cli" else []), prompt
    )
    return max(machine.model.requests, key=len, default="")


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
    request = ask(machine, agent, "hello")
    if agent == "claude-code":
        return re.findall(r"\\n- ([\w-]+)(?=:|\\n)", request)
    return re.findall(r"<name>(.*?)</name>", request)
