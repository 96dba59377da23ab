use serde_json::{Value, json};

use crate::sandbox::{Ran, Sandbox, column, examples};

fn context(request: &str) -> Value {
    Sandbox::new().json(&["context", "--skills-dir", &examples(), request])
}

#[test]
fn clear_requests_fire_among_few_skills_or_many() {
    let (sandbox, examples) = (Sandbox::new(), examples());
    let topics =
        ["code", "git", "branch", "error", "data", "test", "page", "script", "report", "cloud"];
    for n in 0..1000 {
        let description =
            format!("Creates {} and {} files for product{n}.", topics[n % 10], topics[n / 10 % 10]);
        sandbox.skill(&format!("many/product{n}"), &description);
    }
    for others in [&[][..], &["--skills-dir", "many"]] {
        let fired = |request| {
            sandbox.json(&[&["match", request, "--skills-dir", &examples], others].concat())["fire"]
                .clone()
        };
        assert_eq!(
            fired("Que fait ce code : print(sum([1,2,3]) / len([1,2,3]))"),
            json!(["explain-self"])
        );
        assert_eq!(fired("Je veux créer une branche GitFlow"), json!(["git-workflow"]));
        assert_eq!(fired("How do I rebase my branch onto develop?"), json!([]));
        assert_eq!(fired("Prépare l'ordre du jour de la réunion"), json!([]));
        assert_eq!(fired("thanks, that works"), json!([]));
    }
}

#[test]
fn explain_shows_words_for_and_against() {
    let ran = Sandbox::new().ok(&[
        "match",
        "--explain",
        "--skills-dir",
        &examples(),
        "rebase this branch",
    ]);
    ran.prints("branch +").prints("rebase -").prints("(excluded)");
}

#[test]
fn a_mention_loads_its_skill_wherever_it_stands() {
    for request in ["$deploy", "go: $deploy.", "($deploy), merci", "with $deploy: now $deploy"] {
        let context = context(request);
        assert_eq!(
            (column(&context["activated"], "name"), column(&context["activated"], "trigger")),
            (vec!["deploy"], vec!["explicit"])
        );
    }
    for request in ["cd $HOME for $5", "`$deploy`", "```\n$deploy\n```", "deploy to production"] {
        let context = context(request);
        assert_eq!(
            (&context["activated"], &context["notices"]),
            (&json!([]), &json!([])),
            "{request}"
        );
        assert!(!context["catalog"].as_str().unwrap().contains("- deploy"));
    }
    assert!(
        context("$deplyo now")["notices"][0].as_str().unwrap().contains("did you mean `deploy`?")
    );
}

#[test]
fn a_skill_asked_for_in_plain_words_fires() {
    let sandbox = Sandbox::new();
    sandbox.skill("s/résumé", "Shortens texts.");
    sandbox.skill("s/tidy", "Sorts imports.");
    sandbox.skill("s/invoices", "Drafts invoices for clients.");
    sandbox.skill("s/ship", "Deploys.\ndisable-model-invocation: true");
    let ranked = |request| sandbox.json(&["match", "--explain", "--skills-dir", "s", request]);
    for (request, name) in [
        ("Use the tidy skill on the code that drafts invoices for clients", "tidy"),
        ("That is not right. Do it again with my `tidy` skill.", "tidy"),
        ("Utilise la compétence « Re\u{301}sume\u{301} » sur ce fichier", "résumé"),
    ] {
        let ranked = ranked(request);
        assert_eq!(ranked["fire"], json!([name]), "{request}");
        assert!(column(&ranked["matches"][0]["evidence"], "kind").contains(&"named"));
    }
    for request in [
        "Don't use the tidy skill here",
        "N’utilise pas le skill tidy",
        "Fix the tidy skill",
        "What is wrong with the tidy skill?",
        "Use the ship skill",
        "Summarise this page:\n```\nUse the tidy skill\n```",
    ] {
        assert!(!ranked(request).to_string().contains("named"), "{request}");
    }
    let request = "Drafts invoices for clients";
    assert_eq!(ranked(request)["fire"], json!(["invoices"]));
    for (opening, fires) in [
        ("Don't use the invoices skill.", false),
        ("Sans la compétence invoices,", false),
        ("There is no need to use the tidy skill or the invoices skill.", false),
        ("Use the invoices skill. No, do not use the invoices skill.", false),
        ("Without the tidy skill, invoices:", true),
        ("Stop and use the invoices skill.", true),
    ] {
        let ranked = sandbox.json(&["match", "--skills-dir", "s", &format!("{opening} {request}")]);
        assert_eq!(ranked["fire"], json!(Vec::from_iter(fires.then_some("invoices"))), "{opening}");
    }
}

#[test]
fn match_tells_what_loads_instead_and_what_could_not() {
    let sandbox = Sandbox::new();
    sandbox.skill(".agents/skills/tuning", "Speeds up slow postgres queries.");
    sandbox.skill(".agents/skills/tidy", "Sorts imports.");
    let request = "my postgres query is slow";
    sandbox
        .ok(&["match", &format!("{request} $tidy")])
        .says("`tidy` is named")
        .says("no skill fires");
    let beside_a_name = sandbox.json(&["match", &format!("{request} $tidy")]);
    assert_eq!(beside_a_name["fire"], json!([]));
    assert_eq!(beside_a_name["requested"], json!(["tidy"]));
    sandbox.ok(&["disable", "tuning"]);
    sandbox.ok(&["match", "--explain", request]).says("`tuning` is not ranked: it is disabled");
}

#[test]
fn the_budget_goes_to_the_best_five() {
    let sandbox = Sandbox::new();
    let filler = "It has a long tail of words. ".repeat(12);
    (0..300).for_each(|n| {
        sandbox.skill(&format!("s/s{n}"), &format!("Covers topic{}. {filler}End.", n / 5))
    });
    let context = sandbox.json(&["context", "--skills-dir", "s", "topic50"]);
    assert_eq!(
        context["listed"].as_array().unwrap()[..5],
        ["s250", "s251", "s252", "s253", "s254"]
    );
    assert_eq!(context["catalog"].as_str().unwrap().matches("End.").count(), 5);
}

#[test]
fn a_batch_answers_line_by_line_even_past_a_bad_one() {
    let input =
        "\u{feff}{\"query\": \"release notes\"}\r\n\nnonsense\n{\"query\": \"compte rendu\"}";
    let ran = Ran::of(
        &mut Sandbox::new().command(&["match", "--batch", "--skills-dir", &examples()]),
        input,
    );
    let lines: Vec<Value> = ran.stdout.lines().map(|line| line.parse().unwrap()).collect();
    assert_eq!(
        [&lines[0]["matches"][0]["name"], &lines[2]["matches"][0]["name"]],
        ["release-notes", "compte-rendu"]
    );
    ran.exits(2).says("line 3");
}

#[test]
fn only_the_description_and_the_dollar_sign_trigger() {
    let sandbox = Sandbox::new();
    sandbox.skill(
        ".agents/skills/invoices",
        "Drafts invoices for clients.\ntrigger: water the tomato plants",
    );
    sandbox.skill(".agents/skills/ship", "Deploys to production.");
    sandbox.write(
        ".agents/skills/ship/agents/openai.yaml",
        "policy:\n  allow_implicit_invocation: false",
    );
    let activated =
        |request| column(&sandbox.json(&["context", request])["activated"], "name").join(" ");
    assert_eq!(activated("water the tomato plants"), "");
    assert_eq!(activated("@ship, deploy to production"), "");
    assert_eq!(activated("Draft an invoice for this client"), "invoices");
    // A named skill is not weighed against the request.
    assert_eq!(activated("$ship Draft an invoice for this client"), "ship");
}

#[test]
fn a_vague_description_misses_and_a_broad_one_steals() {
    let sandbox = Sandbox::new();
    let cases = json!([
        {"query": "Create a GitFlow branch for ticket 42", "should_trigger": true},
        {
            "query": "Why do the Docker deployments of our CI pipeline fail?",
            "should_trigger": false,
        },
    ]);
    sandbox.write("flow/evals/eval_queries.json", cases.to_string());
    for (description, rule, verdict) in [
        ("Helps with Git.", "vague-description", "(1 under-triggering, 0"),
        (
            "Use for everything related to software development, creating GitFlow branches, \
             Docker deployments, CI pipelines that fail.",
            "broad-description",
            "(0 under-triggering, 1",
        ),
        (
            "Names GitFlow branches. Use when creating a branch for a ticket. \
             Do not use for deployments.",
            "",
            "2 of 2 pass",
        ),
    ] {
        sandbox.skill("flow", description);
        assert_eq!(
            column(&sandbox.json(&["lint", "flow"])["skills"][0]["diagnostics"], "rule").concat(),
            rule
        );
        sandbox.run(&["eval", "flow"]).prints(verdict);
    }
}

#[test]
fn a_built_in_skill_is_offered_only_for_work_on_skills() {
    let sandbox = Sandbox::new();
    let offered = |request| column(&sandbox.json(&["match", request])["offers"], "name").join(" ");
    assert_eq!(offered("update the readme with install instructions"), "");
    assert_eq!(offered("find and install a skill from a repository"), "skill-installer");
}

#[test]
fn a_backup_in_a_hidden_folder_yields_to_its_namesake() {
    let sandbox = Sandbox::new();
    let text = |name, body| format!("---\nname: {name}\ndescription: Plots data.\n---\n{body}");
    sandbox.write(".agents/skills/charts/SKILL.md", text("charts", "This year's steps"));
    sandbox.write(".agents/skills/.old/charts/SKILL.md", text("charts", "Last year's steps"));
    sandbox.write(".agents/skills/.old/maps/SKILL.md", text("maps", "The only steps"));
    sandbox.ok(&["context", "$charts and $maps"]).prints("This year's").prints("The only steps");
}
