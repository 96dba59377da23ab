//! The commands whose output holds the ranker's scores or choices.

use serde_json::json;

use super::session::Session;

const REQUEST: &str = "Write the release notes and a changelog entry since the last tag";

fn batch() -> String {
    format!("{}\nnot json\n", json!({"query": REQUEST}))
}

pub(super) fn matching(session: &mut Session) {
    session.copy_examples(".agents/skills");
    session.run(&format!("match '{REQUEST}' --explain --limit 2"));
    session.run("match 'Résume cette réunion, avec les décisions'");
    session.run("match 'thanks, go on'");
    session.run("match");
    session.run_json("match --batch --explain --limit 1", &batch());
}

pub(super) fn context(session: &mut Session) {
    session.copy_examples(".agents/skills");
    session.run(&format!("context '{REQUEST}'"));
    session.run("context '$deploy now' --budget 1200");
    session.run("context '$release-note please' --budget 1200");
    session.run("context a --skills-dir nothing");
    session.run_json("context --batch --budget 1200", &batch());
}

pub(super) fn find(session: &mut Session) {
    session.copy_examples(".claude/skills");
    let library = "~/.local/share/savoir/library";
    session.sandbox.skill(&format!("{library}/billing"), "Drafts an invoice with VAT.");
    session.sandbox.write(&format!("{library}/billing/rates.md"), "Standard: 20%\n");
    session.run("find 'draft an invoice with VAT'");
    session.run("find 'write release notes'");
    session.run("find --agent claude-code 'write release notes'");
    session.run("find 'book a flight to Lisbon'");
    session.run("find --load billing");
    session.run("find --load billing --file rates.md");
    session.run("find --load deploy");
    session.run("find");
}

pub(super) fn hook(session: &mut Session) {
    session.copy_examples("~/.agents/skills");
    for (agent, event) in [
        ("codex", "UserPromptSubmit"),
        ("claude-code", "UserPromptSubmit"),
        ("gemini-cli", "BeforeAgent"),
        ("opencode", "UserPromptSubmit"),
    ] {
        for prompt in [REQUEST, "$deploy now", "thanks, go on"] {
            let input = json!({"hook_event_name": event, "prompt": prompt});
            session.run_json(&format!("hook --agent {agent}"), &format!("{input}\n"));
        }
    }
    let start = json!({"hook_event_name": "SessionStart", "source": "startup"});
    session.run_json("hook --agent claude-code", &format!("{start}\n"));
    session.run_json("hook", "not json\n");
}

pub(super) fn eval(session: &mut Session) {
    session.copy_examples("skills");
    session.sandbox.skill("skills/billing", "Drafts an invoice with VAT for a client.");
    let cases = json!([
        {"query": "Draft an invoice with VAT for this client", "should_trigger": true},
        {"query": "Chase the overdue payment", "should_trigger": true},
        {"query": "Draft an invoice with VAT for a client", "should_trigger": false},
    ]);
    session.sandbox.write("skills/billing/evals/eval_queries.json", cases.to_string());
    session.sandbox.commit(".");
    session.run("eval skills/git-workflow");
    session.run("eval skills/billing skills/deploy --against HEAD");
    session.run("eval nothing");
}

pub(super) fn overlap(session: &mut Session) {
    let broad = "Helps with Docker, pytest, charts, email, calendars, travel, music and more.";
    for (name, description) in [
        ("billing", "Drafts invoices with VAT for clients."),
        ("invoicer", "Drafts client invoices, VAT included."),
        ("piano", "Tunes piano strings."),
        ("docker", "Builds Docker images."),
        ("tests", "Writes pytest fixtures."),
        ("charts", "Plots matplotlib charts."),
        ("everything", broad),
    ] {
        session.sandbox.skill(&format!(".agents/skills/{name}"), description);
    }
    session.run("overlap --check");
    session.run("overlap nothing");
}

pub(super) fn search(session: &mut Session) {
    const SETTINGS: &str = "~/.config/savoir/config.toml";
    session.copy_examples("~/catalogue");
    session.sandbox.write(SETTINGS, "catalogues = [\"~/catalogue\"]\n");
    session.run("search release notes");
    session.run("search zymurgy");
    session.sandbox.write(SETTINGS, "catalogues = [\"~/nothing\"]\n");
    session.run("search release notes");
}
