//! The MCP skills extension: each skill as `skill://` resources, with their digests.

use base64::prelude::{BASE64_STANDARD, Engine};
use mime_guess::{Mime, mime};
use percent_encoding::percent_decode_str;
use rmcp::model::{
    self, Resource, ResourceContents, SkillFrontmatter, SkillResource, SkillResources,
};
use savoir_runtime::{Runtime, Skill};
use savoir_skill::text::shorten;
use savoir_skill::{Document, SKILL_FILE, files};
use savoir_system::{Error, ErrorKind, Result};

use super::skills::is_served;
use crate::caller::Caller;
use crate::tools;

const SCHEME: &str = "skill://";
/// The extension's limits for one skill.
const MOST_FILES: usize = 512;
const MOST_BYTES: u64 = 16 << 20;
/// The formats that are written as text, though their type is not `text`.
const TEXT_SUBTYPES: [&str; 8] =
    ["javascript", "json", "pdf", "postscript", "rtf", "x-sh", "x-tex", "xml"];

/// `NAME`, or `copy.N/NAME` for the further skills of one name. No valid name has a dot.
fn base(skill: Skill<'_>) -> String {
    match skill.namesakes().filter(|it| is_served(*it)).position(|it| it == skill) {
        None | Some(0) => skill.name().into(),
        Some(rank) => format!("copy.{rank}/{}", skill.name()),
    }
}

fn uri(base: &str, file: &str) -> String {
    format!("{SCHEME}{}", files::url_encoded(&format!("{base}/{file}")))
}

fn locate<'a>(runtime: &'a Runtime, uri: &str) -> Result<(Skill<'a>, String)> {
    let path = percent_decode_str(uri.strip_prefix(SCHEME).unwrap_or_default()).decode_utf8_lossy();
    let named = runtime.skills().filter(|skill| path.contains(skill.name()) && is_served(*skill));
    let found = named.filter_map(|skill| {
        Some((skill, path.strip_prefix(&format!("{}/", base(skill)))?.to_owned()))
    });
    // A name may hold a slash, as `apps/web:lint` does, so the longest decides.
    let found = found.min_by_key(|(_, file)| file.len());
    found.ok_or_else(|| Error::new(ErrorKind::NotFound, format!("no skill has the URI `{uri}`")))
}

pub(super) fn resource(skill: Skill<'_>) -> Option<Resource> {
    let resource = Resource::new(uri(&base(skill), SKILL_FILE), skill.id());
    Some(
        resource
            .with_description(shorten(skill.description(), 200))
            .with_mime_type("text/markdown"),
    )
}

pub(super) fn read(runtime: &Runtime, caller: &Caller, uri: &str) -> Result<ResourceContents> {
    let (skill, file) = locate(runtime, uri)?;
    tools::check_readable(runtime, caller, skill, &file)?;
    let guess = mime_guess::from_path(&file);
    // The bytes go out unchanged, so that they match their digest.
    Ok(match String::from_utf8(skill.read(&file)?) {
        Ok(text) => {
            // An extension may have two uses: `.ts` is a video stream too.
            let mime = guess.iter().find(is_text).unwrap_or(mime::TEXT_PLAIN);
            ResourceContents::text(text, uri).with_mime_type(mime.to_string())
        }
        Err(binary) => ResourceContents::blob(BASE64_STANDARD.encode(binary.as_bytes()), uri)
            .with_mime_type(guess.first_or_octet_stream().to_string()),
    })
}

fn is_text(mime: &Mime) -> bool {
    let format = mime.suffix().unwrap_or(mime.subtype());
    mime.type_() == mime::TEXT || TEXT_SUBTYPES.contains(&format.as_str())
}

pub(super) fn get(runtime: &Runtime, caller: &Caller, uri: &str) -> Result<model::Skill> {
    match locate(runtime, uri)? {
        (skill, file) if file == SKILL_FILE => {
            // This gives no instructions, so it is no load.
            let caller = Caller { is_logged: false, ..caller.clone() };
            tools::check_readable(runtime, &caller, skill, &file)?;
            entry(skill)
        }
        _ => Err(Error::invalid(format!("`{uri}` is not the {SKILL_FILE} of a skill"))),
    }
}

/// Fails for a skill that the extension does not allow, which the tools still serve.
pub(super) fn entry(skill: Skill<'_>) -> Result<model::Skill> {
    let (base, instructions) = (base(skill), skill.read(SKILL_FILE)?);
    let document = Document::parse(&instructions).map_err(|fault| refused(skill, fault))?;
    let frontmatter: SkillFrontmatter =
        serde_json::from_value(document.frontmatter.to_typed_json())
            .map_err(|error| refused(skill, error))?;

    let mut others = files::list(&skill.folder()).map(|listing| listing.files).unwrap_or_default();
    others.retain(|file| file.path != SKILL_FILE && !files::is_secret(&file.path));
    if others.len() >= MOST_FILES || others.iter().map(|file| file.size).sum::<u64>() > MOST_BYTES {
        return Err(refused(skill, format!("it has more than {MOST_FILES} files or 16 MiB")));
    }
    let mut resources = vec![SkillResource::from_bytes(uri(&base, SKILL_FILE), &instructions)];
    for file in others {
        resources.push(SkillResource::from_bytes(uri(&base, &file.path), &skill.read(&file.path)?));
    }
    let entry =
        model::Skill::new(uri(&base, SKILL_FILE), frontmatter, SkillResources::Files(resources));
    entry.validate().map_err(|error| refused(skill, error))?;
    Ok(entry)
}

fn refused(skill: Skill<'_>, cause: impl std::fmt::Display) -> Error {
    Error::refused(format!("`{}` is not served through the extension: {cause}", skill.id()))
}
