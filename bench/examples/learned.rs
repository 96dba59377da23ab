//! Prints the record that savoir keeps after the uses on standard input, each a JSON line of
//! `[skill, request]`.

#![allow(clippy::print_stdout, reason = "the record is its output")]

use std::error::Error;

use savoir_runtime::internal::experience::{Experience, Outcome};

fn main() -> Result<(), Box<dyn Error>> {
    let mut experience = Experience::default();
    for line in std::io::stdin().lines() {
        let (skill, request): (String, String) = serde_json::from_str(&line?)?;
        experience = experience.with(Outcome::Used, &skill, &request);
    }
    print!("{}", experience.text());
    Ok(())
}
