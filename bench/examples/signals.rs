//! Prints the confidence signals of labelled requests, for `bench/calibrate.py` to fit.
//!
//! Each request is ranked among all the skills and among seeded samples of them, with and without
//! the skill that it needs.

use std::error::Error;
use std::io::{self, Write};

use savoir_runtime::{Options, Runtime, Scope, internal};
use serde::Deserialize;
use serde_json::json;

const SAMPLES: [usize; 3] = [5, 25, 150];

#[derive(Deserialize)]
struct Request {
    query: String,
    expect: Vec<String>,
    reject: Vec<String>,
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let root = arguments
        .first()
        .ok_or("usage: signals SKILLS [MODEL_FOLDER CACHE [without-words]] < REQUESTS.jsonl")?;
    let mut options = Options::new().root(root, Scope::User);
    if let [_, model, cache, ..] = &arguments[..] {
        options = options.sentence_model(model).cache(cache);
    }
    let mut runtime = Runtime::load(&options);
    runtime.build_vectors(|_| {})?;
    let total = runtime.skills().len();
    let mut random = fastrand::Rng::with_seed(1);
    for (number, line) in io::stdin().lines().enumerate() {
        let request: Request = serde_json::from_str(&line?)?;
        let presences = if request.expect.is_empty() { &[true][..] } else { &[true, false] };
        for size in SAMPLES.into_iter().chain([total]) {
            for &present in presences {
                runtime.offer_only(|skill| {
                    let is_labelled =
                        request.expect.iter().chain(&request.reject).any(|it| it == skill.name());
                    if is_labelled { present } else { random.usize(..total) < size }
                });
                let (best, signals) =
                    internal::signals(&runtime, &request.query, arguments.len() > 3);
                let row = json!({"request": number, "whole": size == total, "present": present, "best": best, "signals": signals});
                writeln!(io::stdout(), "{row}")?;
            }
        }
    }
    Ok(())
}
