//! Hands skills to others: zips to upload, plugins, a catalogue site and a README's table.
//!
//! Internal to savoir: this API changes without notice. Embed `savoir-runtime` instead.

mod archive;
mod categories;
mod collection;
pub mod pack;
mod package;
mod plugin;
pub mod readme;
mod reserved;
pub mod site;
mod staging;
mod upload;
mod words;

pub use collection::Collection;
use package::Package;
pub use words::Words;
