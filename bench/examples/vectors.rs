//! Prints the vector of each JSON string on standard input, to compare with a reference.

use std::error::Error;
use std::io::{self, Write};
use std::path::Path;

use savoir_model::Model;

fn main() -> Result<(), Box<dyn Error>> {
    let folder = std::env::args_os().nth(1).ok_or("usage: vectors MODEL_FOLDER < TEXTS.jsonl")?;
    let model = Model::open(Path::new(&folder), None)?;
    let texts: Vec<String> =
        serde_json::Deserializer::from_reader(io::stdin()).into_iter().collect::<Result<_, _>>()?;
    for batch in texts.chunks(8) {
        for vector in model.embed(&batch.iter().map(String::as_str).collect::<Vec<_>>())? {
            writeln!(io::stdout(), "{}", serde_json::json!(vector))?;
        }
    }
    Ok(())
}
