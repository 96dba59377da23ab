"""The site in a real browser and as a registry, and the plugin in real clients."""

import json
import shutil

import clients
import pytest
from conftest import REPOSITORY
from playwright.sync_api import sync_playwright

AXE = REPOSITORY / "target/npm/node_modules/axe-core/axe.min.js"
RUNS = "<script>document.title='ran'</script><img src=x onerror=\"document.title='ran'\">"


@pytest.fixture
def site(machine, web):
    shutil.copytree(REPOSITORY / "examples/skills", machine.path("../source/skills/équipe"))
    folder = "../source/skills/web/markup"
    machine.skill(folder, json.dumps(f"Tries {RUNS}"))
    machine.write(f"{folder}/a.md", f"{RUNS}\n\n[go](javascript:a()) ![](https://a.example/a.png)")
    machine.write(f"{folder}/page.html", RUNS)
    machine.write(f'{folder}/"><img src=x>.svg', f"<svg>{RUNS}</svg>")
    machine.run("savoir", "site", "../source", "--out", "../web/team", "--lang", "fr")
    return f"{web.url}/team"


@pytest.fixture
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


def test_savoir_and_npm_skills_install_the_same_files(machine, site):
    machine.run("skills", "add", site, "-s", "git-workflow", "-a", "codex", "-y", "-g")
    machine.run("savoir", "add", site, "--skill", "git-workflow")
    for copy in (".agents", machine.home / ".agents"):
        machine.run(
            "diff",
            "-rx",
            "evals",
            f"{copy}/skills/git-workflow",
            "../source/skills/équipe/git-workflow",
        )
    machine.run("test", "-x", ".agents/skills/git-workflow/scripts/branch-name.sh")
    machine.run("savoir", "bump", "../source/skills/équipe/git-workflow", "--evolution")
    machine.run("savoir", "site", "../source", "--out", "../web/team")
    assert "1.0 → 2.0, evolution" in machine.said("outdated")


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 375)])
def test_a_reader_searches_opens_and_downloads(machine, site, browser, scheme, width):
    page = browser.new_page(color_scheme=scheme, viewport={"width": width, "height": 800})
    faults = []
    page.on("console", lambda it: faults.append(it.text))
    page.on("pageerror", lambda it: faults.append(it.message))
    page.on("request", lambda it: it.url.startswith(site) or faults.append(it.url))

    def check():
        assert not faults and page.title() != "ran"
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        page.evaluate(AXE.read_text())
        found = page.evaluate("axe.run({preload: false})")["violations"]
        assert [it for it in found if it["impact"] in ("serious", "critical")] == []

    page.goto(f"{site}/")
    check()
    page.select_option("select", "web")
    assert page.locator(".cards h2").all_inner_texts() == ["markup"]
    page.select_option("select", "")
    page.keyboard.type("/GITFLOW")
    assert page.locator(".cards h2").all_inner_texts() == ["git-workflow"]
    with page.expect_navigation():
        for key in ("Tab", "Tab", "Enter"):
            page.keyboard.press(key)
    assert f"savoir add {site} --skill git-workflow" in page.inner_text("main")
    with page.expect_download() as download:
        page.click("a[download]")
    download.value.save_as(machine.path("got.zip"))
    machine.run("savoir", "add", "got.zip")
    for file in [*machine.path("../web/team/skills").glob("[gm]*/*.html")]:
        page.goto(f"{site}/skills/{file.parent.name}/{file.name}")
        check()


def test_it_reads_without_javascript(site, browser):
    page = browser.new_page(java_script_enabled=False)
    page.goto(f"{site}/")
    page.click("text=explain-self")
    assert "La personne débute" in page.inner_text("article")


@pytest.mark.parametrize(
    ("agent", "program", "verb"), [("codex", "codex", "add"), ("claude-code", "claude", "install")]
)
def test_a_client_installs_the_plugin(machine, agent, program, verb):
    machine.skill("../source/invoices", "Drafts invoices.")
    server = "dependencies:\n  tools:\n    - {type: mcp, value: books, command: savoir mcp}\n"
    machine.write("../source/invoices/agents/openai.yaml", server)
    machine.run("savoir", "pack", "../source", "--plugin=team", "--out", "../market")
    machine.run(program, "plugin", "marketplace", "add", machine.path("../market").resolve())
    machine.run(program, "plugin", verb, "team@team")
    assert "team:invoices" in clients.ask(machine, agent, "hello")
    assert "books" in machine.run(program, "mcp", "list")
