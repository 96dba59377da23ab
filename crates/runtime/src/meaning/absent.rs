//! Stands in for the sentence model when the `hybrid` feature is off.

use std::hash::Hasher;
use std::path::Path;

use savoir_system::{Error, Result};

use crate::{Options, Runtime};

pub(crate) enum Meaning {}

pub(crate) fn stamp(_: &Options, _: &mut impl Hasher) {}

impl Meaning {
    pub(crate) fn load(_: &Path, _: &Options, _: &Runtime) -> Result<Self> {
        Err(Error::invalid("savoir-runtime was built without its `hybrid` feature"))
    }

    pub(crate) fn closeness(&self, _: &[u32], _: &str) -> Option<Vec<Option<f32>>> {
        match *self {}
    }
}
