//! Every limit on a skill and on the search for skills. `docs/limits.md` lists them for users.

/// Bytes in a `SKILL.md`.
pub const SKILL_FILE_BYTES: u64 = 2 << 20;
/// Bytes in a frontmatter or in `agents/openai.yaml`.
pub const YAML_BYTES: usize = 256 << 10;
/// Values in one YAML text, once its aliases are expanded.
pub const YAML_NODES: usize = 20_000;
/// Levels of nesting in one YAML text.
pub const YAML_DEPTH: usize = 32;
/// Files in one skill.
pub const FILES: usize = 20_000;
/// Levels of folders below a root, or inside a skill.
pub const FOLDER_DEPTH: usize = 32;
/// Folders that hold no skill, below one root.
pub const PLAIN_FOLDERS: usize = 200_000;
/// Bytes in a resource that is read whole.
pub const RESOURCE_BYTES: u64 = 64 << 20;

/// Bytes in one skill that is installed, packed or audited.
pub const SKILL_BYTES: u64 = 128 << 20;
/// Bytes in a download, and in an archive once unpacked.
pub const ARCHIVE_BYTES: u64 = 256 << 20;
/// Files in a repository, a folder or an archive that skills are installed from.
pub const SOURCE_FILES: usize = 500_000;
/// Skills that one command brings because others need them.
pub const DEPENDENCIES: usize = 200;

/// Characters in a name, by the standard.
pub const NAME_CHARS: usize = 64;
/// Characters in a description, by the standard.
pub const DESCRIPTION_CHARS: usize = 1024;
/// Characters in `compatibility`, by the standard.
pub const COMPATIBILITY_CHARS: usize = 500;
