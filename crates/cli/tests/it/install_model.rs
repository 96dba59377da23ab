//! Random sequences of commands, against a simple model of what they should leave.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::sandbox::Sandbox;
use crate::upstream::skill_text;

#[derive(Clone, Copy, Debug)]
enum Step {
    Add,
    Release,
    Edit,
    Delete,
    Sync,
    Update,
    Remove,
}

#[derive(Default)]
struct Model {
    upstream: u32,
    locked: Option<u32>,
    is_on_disk: bool,
    is_edited: bool,
}

fn text(name: &str, release: u32, is_edited: bool) -> String {
    skill_text(name, &format!("1.{release}"), "first", if is_edited { "mine" } else { "last" })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 20,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
#[cfg_attr(windows, ignore = "needs links")]
    fn the_disk_follows_the_model(
        steps in prop::collection::vec((0..2_usize, prop::sample::select(STEPS)), 5..25),
    ) {
        play(steps);
    }
}

/// `Add` is there twice, so that most steps meet an installed skill.
const STEPS: &[Step] = &[
    Step::Add,
    Step::Add,
    Step::Release,
    Step::Edit,
    Step::Delete,
    Step::Sync,
    Step::Update,
    Step::Remove,
];

fn play(steps: Vec<(usize, Step)>) {
    let sandbox = Sandbox::new();
    let mut models = BTreeMap::from([("a", Model::default()), ("b", Model::default())]);
    models
        .keys()
        .for_each(|name| sandbox.write(&format!("../up/{name}/SKILL.md"), text(name, 0, false)));
    for (which, step) in steps {
        let name = ["a", "b"][which];
        let (folder, model) = (format!(".agents/skills/{name}"), models.get_mut(name).unwrap());
        match step {
            Step::Release => {
                model.upstream += 1;
                sandbox.write(&format!("../up/{name}/SKILL.md"), text(name, model.upstream, false));
            }
            Step::Edit if model.is_on_disk => {
                model.is_edited = true;
                sandbox
                    .write(&format!("{folder}/SKILL.md"), text(name, model.locked.unwrap(), true));
            }
            Step::Delete if model.is_on_disk => {
                (model.is_on_disk, model.is_edited) = (false, false);
                sandbox.remove(&folder);
            }
            Step::Edit | Step::Delete => {}
            Step::Update | Step::Remove if model.locked.is_none() => {
                drop(sandbox.run(&["update", name]).exits(2))
            }
            Step::Add | Step::Update => {
                let add = ["add", "../up", "-s", name, "-a", "claude-code"];
                if matches!(step, Step::Add) {
                    sandbox.ok(&add)
                } else {
                    sandbox.ok(&["update", name])
                };
                (model.locked, model.is_on_disk) = (Some(model.upstream), true);
            }
            Step::Remove => {
                sandbox.run(&["remove", name]).exits(model.is_edited.into());
                (model.locked, model.is_on_disk) =
                    (model.locked.filter(|_| model.is_edited), model.is_edited);
            }
            Step::Sync => {
                sandbox.ok(&["sync", "--locked"]);
                models.values_mut().for_each(|model| model.is_on_disk = model.locked.is_some());
            }
        }
        for (name, model) in &models {
            let found =
                std::fs::read_to_string(sandbox.path(&format!(".claude/skills/{name}/SKILL.md")))
                    .ok();
            assert_eq!(
                found,
                model.locked.filter(|_| model.is_on_disk).map(|it| text(name, it, model.is_edited))
            );
            assert_eq!(sandbox.has(&format!(".claude/skills/{name}")), model.locked.is_some());
        }
    }
}
