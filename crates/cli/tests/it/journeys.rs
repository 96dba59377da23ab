//! Whole paths through the product, from an empty home.

use crate::sandbox::{REPOSITORY, Ran, Sandbox, column};

#[test]
fn among_300_installed_skills_the_one_that_does_not_fire_is_explained() {
    let sandbox = Sandbox::new();
    sandbox.skill("../repository0/invoices", "Drafts invoices. Use when a client is billed.");
    sandbox.skill(
        "../repository1/quotes",
        "Drafts quotes for clients.\ndisable-model-invocation: true",
    );
    (2..300).for_each(|n| {
        sandbox
            .skill(&format!("../repository{}/tool{n}", n % 3), &format!("Configures product{n}."))
    });
    for folder in ["../repository0", "../repository1", "../repository2"] {
        sandbox.commit(folder);
        let url = sandbox.url_of(folder);
        sandbox
            .ok(&["add", &url, "--all", "--global", "--agent", "codex,claude-code"])
            .says("100 skills changed");
    }
    sandbox.ok(&["connect", "codex", "claude-code"]);
    let event = r#"{"prompt": "Draft the invoice to bill this client"}"#;
    Ran::of(&mut sandbox.command(&["hook", "--agent", "claude-code"]), event)
        .prints("invoices [most likely");

    sandbox.run(&["doctor", "quotes"]).exits(1).prints("manual").prints("run `/hooks` in Codex");
    sandbox
        .ok(&["match", "--explain", "Draft the quotes for this client"])
        .says("`quotes` is not ranked: it is manual-only");
}

#[test]
fn a_french_skill_goes_from_new_through_the_sample_workflow_to_a_site() {
    let sandbox = Sandbox::new();
    let description =
        "Rédige les factures de l'agence. À utiliser quand il faut facturer un client.";
    sandbox.ok(&[
        "new",
        "Factures",
        "-y",
        "--path",
        "skills",
        "-d",
        description,
        "--should-trigger",
        "Rédige une facture pour ce client",
        "--should-not-trigger",
        "Réserve une salle",
    ]);
    let workflow =
        std::fs::read_to_string(format!("{REPOSITORY}/examples/workflows/skills.yml")).unwrap();
    let steps: Vec<&str> =
        workflow.lines().filter_map(|it| Some(it.split_once("run: savoir ")?.1)).collect();
    let first_failure = || {
        let passes = |step: &str| {
            let line = step.replace("\"$BASE\"", "HEAD~1");
            sandbox.run(&line.split(' ').collect::<Vec<_>>()).code == Some(0)
        };
        sandbox.commit(".");
        steps.iter().find(|step| !passes(step)).and_then(|step| step.split(' ').next())
    };
    assert_eq!(first_failure(), Some("lint"));

    let file = "skills/factures/SKILL.md";
    let header = sandbox.read(file).split("\n# ").next().unwrap().to_owned();
    sandbox.write(
        file,
        header + "\n1. Numérote la facture `ANNÉE-NNN`.\n2. Ajoute la TVA au total.\n",
    );
    assert_eq!(first_failure(), Some("bump"));
    sandbox.ok(&["bump", "--since", "HEAD~1", "--evolution"]).prints("1.0 → 2.0");
    assert_eq!(first_failure(), Some("site"));
    sandbox.ok(&["site", "--readme"]);
    assert_eq!(first_failure(), None);

    assert!(sandbox.read("README.md").contains("| 2.0 |"));
    assert!(sandbox.read("_site/skills/factures/index.html").contains("Ajoute la TVA"));
    sandbox.ok(&["add", "./_site/skills/factures/factures.zip", "-y", "--global"]);
    let context = sandbox.json(&["context", "Rédige une facture pour ce client"]);
    assert_eq!(column(&context["activated"], "name"), ["factures"]);
}
