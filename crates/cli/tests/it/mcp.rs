//! The MCP server's catalog, pages, errors and resources.

use serde_json::{Value, json};

use crate::outputs::serving::McpClient;
use crate::sandbox::{Sandbox, column};

const INVALID_PARAMS: i32 = -32602;
const INTERNAL_ERROR: i32 = -32603;
const RESOURCE_NOT_FOUND: i32 = -32002;

fn serve(sandbox: &Sandbox, flags: &[&str]) -> McpClient {
    McpClient::start(&mut sandbox.command(&[&["mcp"], flags].concat())).0
}

fn catalog(sandbox: &Sandbox, flags: &[&str]) -> String {
    let reply = serve(sandbox, flags).ask("tools/list", &json!({}));
    column(&reply["result"]["tools"], "description")[1].into()
}

fn names(catalog: &str) -> Vec<&str> {
    catalog.lines().filter_map(|line| line.strip_prefix("- ")?.split(':').next()).collect()
}

fn read(client: &mut McpClient, path: &str) -> Value {
    client.ask("resources/read", &json!({"uri": format!("skill://{path}")}))
}

#[test]
fn the_catalog_fits_what_claude_code_shows_and_leads_with_the_most_useful() {
    let sandbox = Sandbox::new();
    for number in 0..120 {
        let description = format!("Prépare le rapport n°{number} d'une équipe, du début à la fin.");
        sandbox.skill(&format!("~/.claude/skills/a-report-{number}"), &description);
        sandbox.skill(&format!("~/.agents/skills/b-report-{number}"), &description);
    }
    sandbox.skill("~/.local/share/savoir/library/z-rust", "Writes Rust code and Cargo crates.");
    sandbox.skill(".agents/skills/z-house-style", "Applies the style of this team.");
    sandbox.write("Cargo.toml", "[package]\nname = \"brewery\"\n");
    sandbox.write("src/main.rs", "");

    let text = catalog(&sandbox, &["--agent", "claude"]);
    assert!((3500..=4096).contains(&text.encode_utf16().count()), "{text}");
    assert!(text.ends_with("Call search_skills to search them all.\n</available_skills>"));
    assert_eq!(names(&text)[..2], ["z-house-style", "z-rust"]);
    // Claude Code's own list has these.
    assert!(!text.contains("a-report"), "{text}");
    assert!(catalog(&sandbox, &["--budget", "8000"]).len() > 7000);
}

#[test]
fn a_change_between_two_pages_neither_skips_nor_repeats_a_skill() {
    let sandbox = Sandbox::new();
    let all: Vec<String> = (0..130).map(|number| format!("s{number:03}")).collect();
    let add = |name: &str| sandbox.skill(&format!("skills/{name}"), "Does a thing.");
    all.iter().for_each(|name| add(name));
    let mut client = serve(&sandbox, &["--skills-dir", "skills"]);
    let first = client.ask("skills/list", &json!({}))["result"].take();
    assert_eq!(column(&first["skills"], "uri").len(), 100);
    let rest: Vec<String> = all[100..].iter().map(|it| format!("skill://{it}/SKILL.md")).collect();

    // A new server has the same cursors, and has surely seen the change.
    let second_page = || {
        let mut client = serve(&sandbox, &["--skills-dir", "skills"]);
        client.ask("skills/list", &json!({"cursor": first["nextCursor"]}))["result"].take()
    };
    add("added");
    assert_eq!(column(&second_page()["skills"], "uri"), rest);
    ["s000", "s001", "s099"].iter().for_each(|name| sandbox.remove(&format!("skills/{name}")));
    assert_eq!(column(&second_page()["skills"], "uri"), rest);
    assert_eq!(second_page()["nextCursor"], Value::Null);
    for cursor in ["", "100", "no:s001"] {
        let reply = client.ask("prompts/list", &json!({"cursor": cursor}));
        assert_eq!(reply["error"]["code"], INVALID_PARAMS);
    }
}

#[test]
fn a_manual_only_skill_is_a_prompt_and_nothing_that_a_model_can_load() {
    let sandbox = Sandbox::new();
    let text = "---\nname: authors\ndescription: A.\ndisable-model-invocation: true\n---\nSteps.";
    sandbox.write("~/.claude/skills/authors/SKILL.md", text);
    sandbox.skill("~/.claude/skills/users", "A.");
    let settings = json!({"skillOverrides": {"users": "user-invocable-only"}});
    sandbox.write("~/.claude/settings.json", settings.to_string());
    for name in ["authors", "users"] {
        sandbox.write(&format!("~/.claude/skills/{name}/table.md"), "1.040");
        let mut client = serve(&sandbox, &["--agent", "claude"]);
        let uri = json!({"uri": format!("skill://{name}/SKILL.md")});
        for method in ["resources/read", "skills/get"] {
            assert_eq!(client.ask(method, &uri)["error"]["code"], INVALID_PARAMS, "{method}");
        }
        for method in ["resources/list", "skills/list"] {
            let listed = client.ask(method, &json!({}))["result"].to_string();
            assert!(!listed.contains(&format!("skill://{name}/")), "{listed}");
        }
        let call = json!({"name": "activate_skill", "arguments": {"name": name}});
        assert_eq!(client.ask("tools/call", &call)["result"]["isError"], true);

        assert!(client.ask("prompts/get", &json!({"name": name})).to_string().contains("Steps"));
        let table = read(&mut client, &format!("{name}/table.md"));
        assert_eq!(table["result"]["contents"][0]["text"], "1.040");
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs links")]
fn an_error_says_whose_fault_it_is() {
    let sandbox = Sandbox::new();
    sandbox.skill("skills/a", "A.");
    sandbox.write("skills/a/.env", "KEY=1");
    // Unlike permissions, a loop stops root too.
    sandbox.link("skills/a/loop.md", "loop.md");
    let mut client = serve(&sandbox, &["--skills-dir", "skills"]);
    for (path, code) in [
        ("a/nothing.md", RESOURCE_NOT_FOUND),
        ("nothing/SKILL.md", RESOURCE_NOT_FOUND),
        ("a/.env", INVALID_PARAMS),
        ("a/loop.md", INTERNAL_ERROR),
    ] {
        let reply = read(&mut client, path);
        assert_eq!(reply["error"]["code"], code, "{reply}");
    }
}

#[test]
fn a_resources_type_describes_its_content() {
    let sandbox = Sandbox::new();
    sandbox.skill("skills/a", "A.");
    let files: [(&str, &[u8], &str); 8] = [
        ("build.ts", b"let a: number;", "text/plain"),
        ("build.mts", b"let a: number;", "text/plain"),
        ("go.mod", b"module a", "text/plain"),
        ("Makefile", b"all:", "text/plain"),
        ("notes.md", b"# A", "text/markdown"),
        ("data.json", b"{}", "application/json"),
        ("logo.svg", b"<svg/>", "image/svg+xml"),
        ("logo.png", &[0x89, 0xff], "image/png"),
    ];
    files.iter().for_each(|(name, bytes, _)| sandbox.write(&format!("skills/a/{name}"), bytes));
    let mut client = serve(&sandbox, &["--skills-dir", "skills"]);
    for (name, _, mime) in files {
        let reply = read(&mut client, &format!("a/{name}"));
        assert_eq!(reply["result"]["contents"][0]["mimeType"], mime, "{name}");
    }
}

#[test]
fn a_skill_with_a_slash_in_its_name_is_read_by_its_uri() {
    let sandbox = Sandbox::new();
    sandbox.write(".git/HEAD", "");
    for folder in [".claude/skills/apps", ".claude/skills/lint", "apps/a/.claude/skills/lint"] {
        sandbox.skill(folder, &format!("Lies in {folder}."));
    }
    let mut client = serve(&sandbox, &["--agent", "claude"]);
    let listed = client.ask("resources/list", &json!({}));
    let uris = column(&listed["result"]["resources"], "uri");
    assert!(uris.contains(&"skill://apps/a%3Alint/SKILL.md"), "{uris:?}");
    let reply = read(&mut client, "apps/a%3Alint/SKILL.md").to_string();
    assert!(reply.contains("Lies in apps/a/"), "{reply}");
}
