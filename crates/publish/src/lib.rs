//! Hands skills to others: zips to upload, plugins, a catalogue site and a README's table.
//!
//! Internal to savoir: this API changes without notice. Embed `savoir-runtime` instead.

pub mod archive;
mod collection;
pub mod pack;
mod package;
pub mod plugin;
pub mod readme;
pub mod site;
mod staging;
mod upload;
mod words;

pub use collection::Collection;
pub use package::Package;
pub use words::Words;
