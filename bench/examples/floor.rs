//! The least that any tool must do to notice an edit: list a root and stat each `SKILL.md`.

use std::{env, fs, io};

fn main() -> io::Result<()> {
    let root = env::args_os().nth(1).ok_or(io::Error::other("usage: floor ROOT"))?;
    for entry in fs::read_dir(root)? {
        std::hint::black_box(fs::metadata(entry?.path().join("SKILL.md"))?);
    }
    Ok(())
}
