//! Imperfect files load with the text that their author meant; hostile ones are refused.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use savoir_skill::openai::OpenAiYaml;
use savoir_skill::{Document, QuirkKind};

fn load(frontmatter: &str) -> Document {
    Document::parse(format!("---\nname: a\n{frontmatter}\n---\nBody\n").as_bytes()).unwrap()
}

#[test]
fn descriptions_load_as_meant() {
    for (source, meant) in [
        ("description: Use when: asked", "Use when: asked"),
        ("description: Formats.\n  Use when: asked", "Formats. Use when: asked"),
        ("description: Formats\nreports daily", "Formats reports daily"),
        ("description:\n  Use when: asked", "Use when: asked"),
        ("description: À utiliser : l'été\n# note\nlicense: MIT", "À utiliser : l'été"),
        ("description: [beta] Formats", "[beta] Formats"),
        ("description: [beta]", "[beta]"),
        ("description: `fmt` formats", "`fmt` formats"),
        ("description: \"Quoted\" then more", "\"Quoted\" then more"),
        ("description: *Always* formats", "*Always* formats"),
        ("description:Formats", "Formats"),
        ("description: Before --- after", "Before --- after"),
        ("description: |\n  Before\n  ---\n  After", "Before\n---\nAfter"),
        ("description:\n  - first\n  - second", "first second"),
        ("description: First\ndescription: Second", "Second"),
        ("summary: &s Shared\ndescription: *s\nhint: [a] [b]", "Shared"),
        ("description: 1.10", "1.10"),
    ] {
        let document = load(source);
        assert_eq!(document.description().unwrap(), meant, "{source}");
        assert_eq!((document.field("name").unwrap().as_ref(), document.body()), ("a", "Body"));
    }
}

#[test]
fn a_file_loads_alike_however_it_was_saved() {
    let clean = "---\nname: été\ndescription: Use when: asked\ntags: [a, b]\n---\nBody";
    let utf16 = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [
        format!("\u{feff}{clean}").into_bytes(),
        format!("\n\n{clean}\n\n").into_bytes(),
        format!("<!-- generated -->\n{clean}").into_bytes(),
        clean.replace('\n', "\r\n").into_bytes(),
        clean.replace('\n', "\r").into_bytes(),
        clean.replace('\n', " \n").into_bytes(),
        utf16,
    ] {
        let document = Document::parse(&bytes).unwrap();
        let expected = serde_json::json!({
            "name": "été",
            "description": "Use when: asked",
            "tags": ["a", "b"],
        });
        assert_eq!((document.frontmatter.to_json(), document.body()), (expected, "Body"));
    }
}

#[test]
fn a_repair_keeps_its_neighbours_and_their_positions() {
    let document = load("description: é: b\nmetadata:\n\tnote: x: y\n\tversion: 1.10");
    let version = document.version().unwrap();
    assert_eq!(&document.text[version.span.clone()], "1.10");
    assert_eq!(document.frontmatter.to_json()["metadata"]["note"], "x: y");
    let repaired = document.quirks.iter().filter(|q| matches!(q.kind, QuirkKind::Unquoted { .. }));
    let spans: Vec<_> = repaired.map(|quirk| &document.text[quirk.span.clone()]).collect();
    assert_eq!(spans, ["é: b", "x: y"]);
}

#[test]
fn faults_name_their_cause() {
    let mut bomb = String::from("---\na0: &a0 [x, x, x, x, x, x, x, x, x]\n");
    for level in 1..12 {
        bomb += &format!("a{level}: &a{level} [{}]\n", format!("*a{},", level - 1).repeat(9));
    }
    for (bytes, cause) in [
        (b"# Title".to_vec(), "line 1: there is no frontmatter"),
        (b"---\nname: a\n".to_vec(), "never closed"),
        (b"---\n- a\n---".to_vec(), "not a map"),
        (b"---\nname: \xe9t\xe9\n---".to_vec(), "line 2: the file is not valid UTF-8"),
        (format!("{bomb}---").into_bytes(), "aliases expand past"),
        (format!("---\na: {}{}\n---", "[".repeat(99), "]".repeat(99)).into_bytes(), "nests deeper"),
    ] {
        let fault = Document::parse(&bytes).unwrap_err().to_string();
        assert!(fault.contains(cause), "{fault}");
    }
    assert!(load("description:").description().is_err());
}

#[test]
fn openai_yaml_gives_interface_policy_and_dependencies() {
    let text = "interface:\n  display_name: Tickets\npolicy:\n  allow_implicit_invocation: false\n\
                dependencies:\n  tools:\n    - type: mcp\n      value: tracker\n    - type: mcp\n";
    let file = OpenAiYaml::parse(text.as_bytes()).unwrap();
    assert_eq!(file.interface()["display_name"], "Tickets");
    assert!(file.is_manual());
    assert_eq!(&file.text[file.implicit_policy().unwrap().span.clone()], "false");
    assert_eq!(file.dependencies().iter().map(|tool| tool.value).collect::<Vec<_>>(), ["tracker"]);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn every_span_lies_in_the_text(
        yaml in "((description|a|é):|[ \t\n\r\"'\\[\\]{}#&*|>:é-]|\n  |\u{a0}){0,30}",
    ) {
        if let Ok(document) = Document::parse(format!("---\n{yaml}\n---\n").as_bytes()) {
            let values = document.frontmatter.entries().iter().map(|(_, value)| &value.span);
            for span in values.chain(document.quirks.iter().map(|quirk| &quirk.span)) {
                prop_assert!(document.text.get(span.clone()).is_some());
            }
        }
    }
}
