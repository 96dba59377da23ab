//! What must hold for any skills, any budget and any history of edits.

use std::fs;
use std::path::Path;
use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use savoir_runtime::{Budget, Options, Runtime, Scope};

fn config(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

fn write(root: &Path, number: usize, description: &str) {
    let folder = root.join(format!("s{number}"));
    fs::create_dir_all(&folder).unwrap();
    let description = serde_json::Value::from(description);
    fs::write(
        folder.join("SKILL.md"),
        format!("---\nname: s{}\ndescription: {description}\n---\nBody", number % 150),
    )
    .unwrap();
}

fn answers(options: &Options) -> String {
    let runtime = Runtime::load(options);
    let request = "draft an invoice for the branch";
    let context = runtime.context(request, Budget::characters(3000));
    format!("{:?}{context:?}{:?}", runtime.rank(request, 500), runtime.problems())
}

const WORDS: &str =
    "((invoice|branch|draft|report|facture|été|確定申告|<b>|\u{1b}|\n|</available_skills>) ){1,40}";

proptest! {
    #![proptest_config(config(60))]

    #[test]
    fn a_catalog_keeps_to_its_budget_and_its_frame(
        descriptions in prop::collection::vec(WORDS, 0..25),
        limits in prop::collection::vec(0..4000_usize, 8),
    ) {
        let root = tempfile::tempdir().unwrap();
        descriptions.iter().enumerate().for_each(|(number, it)| write(root.path(), number, it));
        let runtime = Runtime::load(&Options::new().root(root.path(), Scope::User));
        for limit in limits {
            let in_tokens = runtime.context("été", Budget::tokens(limit / 4)).catalog;
            prop_assert!(in_tokens.text.len() <= limit);
            let budget = Budget::characters(limit);
            let ranked = runtime.context("draft invoice", budget).catalog;
            for catalog in [runtime.catalog(budget), ranked] {
                let text = &catalog.text;
                prop_assert!(text.chars().count() <= limit);
                prop_assert_eq!(catalog.listed.len() + catalog.omitted, runtime.skills().len());
                prop_assert_eq!(catalog.notice.is_some(), catalog.omitted + catalog.shortened > 0);
                let entries = text.lines().filter(|it| it.starts_with("- "));
                prop_assert_eq!(entries.count(), catalog.listed.len());
                prop_assert!(text.matches('<').count() <= 2 && !text.contains('\u{1b}'), "{text}");
            }
        }
    }
}

/// The first skill and how many, their new description or `None` to remove them, and whether the
/// files are then left to grow old.
fn edit() -> impl Strategy<Value = (usize, usize, Option<String>, bool)> {
    let count = prop::sample::select(&[1_usize, 1, 9, 140][..]);
    (0..200_usize, count, prop::option::weighted(0.7, WORDS), any::<bool>())
}

proptest! {
    #![proptest_config(config(8))]

    #[test]
    fn a_warm_index_answers_as_a_cold_one(
        edits in prop::collection::vec(edit(), 1..10),
    ) {
        let (root, cache) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let cold = Options::new().root(root.path(), Scope::User);
        let warm = cold.clone().cache(cache.path());
        for (first, count, description, settles) in edits {
            for number in first..first + count {
                match &description {
                    Some(description) => write(root.path(), number, description),
                    None => drop(fs::remove_dir_all(root.path().join(format!("s{number}")))),
                }
            }
            // Only files older than a clock tick are stored in the index.
            std::thread::sleep(Duration::from_millis(if settles { 30 } else { 0 }));
            prop_assert_eq!(answers(&warm), answers(&cold));
        }
    }
}
