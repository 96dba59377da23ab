"""The MCP server, through the official Python client."""

import asyncio
import hashlib
import json
import shutil
import subprocess
import urllib.error
import urllib.request
from contextlib import contextmanager

import pytest
from conftest import BINARIES
from mcp import Client, StdioServerParameters
from playwright.sync_api import sync_playwright


def stdio(machine, *flags):
    return StdioServerParameters(
        command=str(BINARIES / "savoir"), args=["mcp", *flags], env=machine.env, cwd=machine.project
    )


def text(result):
    return result.content[0].text


@pytest.fixture
def skills(machine):
    machine.skill(
        ".agents/skills/invoices", "Drafts invoices for clients.", "user-invocable: true\n"
    )
    machine.write(".agents/skills/invoices/references/taux de TVA.md", "20 %")
    machine.write(".agents/skills/invoices/.env", "KEY=1")
    machine.write(".agents/skills/invoices/total.sh", 'echo "total $1"')


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_a_client_lists_calls_reads_and_sees_a_reload(machine, skills, mode):
    async def session():
        changed = asyncio.Event()

        async def on_message(message):
            if "list_changed" in str(message):
                changed.set()

        async with Client(
            stdio(machine), mode=mode, message_handler=on_message, cache=None
        ) as client:
            tools = (await client.list_tools()).tools
            assert [it.name for it in tools] == [
                "search_skills",
                "activate_skill",
                "read_skill_resource",
            ]
            assert "invoices" in text(
                await client.call_tool("search_skills", {"query": "une facture"})
            )
            assert "Steps of invoices" in text(
                await client.call_tool("activate_skill", {"name": "invoices"})
            )
            for path in ["../../../.git/config", ".env"]:
                assert (
                    await client.call_tool(
                        "read_skill_resource", {"name": "invoices", "path": path}
                    )
                ).is_error
            assert (
                "Steps of invoices"
                in (await client.get_prompt("invoices")).messages[0].content.text
            )
            read = await client.read_resource("skill://invoices/references/taux%20de%20TVA.md")
            assert read.contents[0].text == "20 %"

            if mode == "legacy":
                machine.skill("~/.agents/skills/quotes")
                await asyncio.wait_for(changed.wait(), 20)
            else:
                async with client.listen(prompts_list_changed=True) as changes:
                    machine.skill("~/.agents/skills/quotes")
                    await asyncio.wait_for(anext(aiter(changes)), 20)
            machine.run("savoir", "disable", "invoices")
            names = [it.name for it in (await client.list_prompts()).prompts]
            assert "quotes" in names and "invoices" not in names

    asyncio.run(session())


def test_a_search_answers_as_find_does_and_follows_the_agents_switches(machine):
    machine.skill("~/.claude/skills/zymurgy", "Calibrates a zymurgy hydrometer for wort.")
    task = "calibrate a zymurgy hydrometer for wort"

    async def session():
        async with Client(stdio(machine, "--agent", "claude-code")) as client:

            async def search(query):
                answer = text(await client.call_tool("search_skills", {"query": query}))
                assert f"{answer}\n" == machine.run("savoir", "find", "--agent=claude-code", query)
                return answer

            assert "Steps of zymurgy" in await search(task)
            assert "No skill fits" in await search("book a flight to Lisbon")
            machine.write("~/.claude/settings.json", '{"skillOverrides": {"zymurgy": "off"}}')
            assert "No skill fits" in await search(task)
            assert (await client.call_tool("activate_skill", {"name": "zymurgy"})).is_error

    asyncio.run(session())


def test_scripts_need_the_flag_and_descriptions_keep_to_the_budget(machine, skills):
    for number in range(300):
        machine.skill(f".agents/skills/s{number}", "Has a long description. " * 10)

    async def session():
        async with Client(stdio(machine, "--allow-scripts", "--budget", "3000")) as client:
            assert (
                2500 < sum(len(it.description) for it in (await client.list_tools()).tools) <= 3000
            )
            call = {"name": "invoices", "path": "total.sh", "args": ["12"]}
            assert "total 12" in text(await client.call_tool("run_skill_script", call))

    asyncio.run(session())


@contextmanager
def http_server(machine, *flags, **env):
    command = ["savoir", "mcp", "--http", "0", *flags]
    with subprocess.Popen(
        command, env=machine.env | env, cwd=machine.project, stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            yield server.stderr.readline().split()[-1]
        finally:
            server.terminate()


def post(url, method, params, **headers):
    meta = {
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    }
    body = json.dumps(
        {"jsonrpc": "2.0", "id": 1, "method": method, "params": params | {"_meta": meta}}
    )
    headers |= {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    headers |= {
        "MCP-Protocol-Version": "2026-07-28",
        "Mcp-Method": method,
        "Mcp-Name": params.get("uri", ""),
    }
    try:
        return json.load(
            urllib.request.urlopen(urllib.request.Request(url, body.encode(), headers))
        )["result"]
    except urllib.error.HTTPError as error:
        return error.code


def test_http_serves_the_skills_extension(machine, skills):
    async def search(url):
        async with Client(url) as client:
            return text(await client.call_tool("search_skills", {"query": "invoice"}))

    with http_server(machine) as url:
        assert "invoices" in asyncio.run(search(url))
        listed = post(url, "skills/list", {})
        entry = listed["skills"][0]
        assert (listed["resultType"], listed["cacheScope"]) == ("complete", "private")
        assert entry["frontmatter"]["user-invocable"] is True and len(entry["resources"]) == 3
        assert post(url, "skills/get", {"uri": entry["uri"]})["skill"] == entry
        for file in entry["resources"]:
            content = post(url, "resources/read", {"uri": file["uri"]})["contents"][0]["text"]
            assert file["digest"] == "sha256:" + hashlib.sha256(content.encode()).hexdigest()


def test_http_is_guarded(machine):
    with http_server(machine, SAVOIR_MCP_TOKEN="secret") as url:
        assert (
            post(url, "tools/list", {})
            == post(url, "tools/list", {}, Authorization="Bearer wrong")
            == 401
        )
        bearer = {"Authorization": "Bearer secret"}
        assert len(post(url, "tools/list", {}, **bearer)["tools"]) == 3
        assert post(url, "tools/list", {}, Origin="https://example.com", **bearer) == 403
        assert post(url, "tools/list", {"padding": "x" * (1 << 20)}, **bearer) == 413
    machine.run("savoir", "mcp", "--http", "0.0.0.0:0", codes=[2])
    machine.run("savoir", "mcp", "--http", "--allow-scripts", codes=[2])


CALL_FROM_PAGE = """async ([url, token]) => {
    const _meta = {
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    };
    const params = {name: "activate_skill", arguments: {name: "invoices"}, _meta};
    const body = JSON.stringify({jsonrpc: "2.0", id: 1, method: "tools/call", params});
    const headers = {
        "Authorization": `Bearer ${token}`,
        "Content-Type": "application/json",
        "Accept": "application/json, text/event-stream",
        "MCP-Protocol-Version": "2026-07-28",
        "Mcp-Method": "tools/call",
        "Mcp-Name": "activate_skill",
    };
    return fetch(url, {method: "POST", headers, body}).then(
        async (answer) => `${answer.status} ${await answer.text()}`,
        () => "blocked",
    );
}"""


def test_a_browser_calls_from_an_allowed_origin_only(machine, skills, web):
    machine.write("../web/index.html", "<title>A page</title>")
    # Chromium takes each name below `localhost` for this machine.
    allowed, foreign = (f"http://{it}.localhost:{web.server_port}" for it in ("team", "other"))
    with (
        http_server(machine, "--allow-origin", allowed, SAVOIR_MCP_TOKEN="secret") as url,
        sync_playwright() as playwright,
    ):
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()

        def call(origin, token):
            page.goto(f"{origin}/index.html")
            return page.evaluate(CALL_FROM_PAGE, [url, token])

        assert "Steps of invoices" in call(allowed, "secret")
        assert call(allowed, "wrong").startswith("401")
        assert call(foreign, "secret") == "blocked"
