//! The names that Claude Code keeps for Anthropic and for itself.

const OWNERS: [&str; 3] = ["claude", "anthropic", "anthropics"];

/// Beside those that no plugin may have either.
const MARKETPLACES: [&str; 10] = [
    "agent-skills",
    "builtin",
    "financial-services-plugins",
    "first-party-plugins",
    "healthcare",
    "inline",
    "knowledge-work-plugins",
    "life-sciences",
    "skills-dir",
    "synced",
];

/// Whether `claude plugin validate` refuses a plugin of this name.
pub(crate) fn is_plugin(name: &str) -> bool {
    let words: Vec<&str> = name.split('-').collect();
    let claims_to_be_official = words
        .windows(2)
        .any(|pair| pair.contains(&"official") && pair.iter().any(|word| OWNERS.contains(word)));
    OWNERS.contains(&words[0]) || name.starts_with("cc-plugin-") || claims_to_be_official
}

/// Whether `claude plugin marketplace add` refuses a marketplace of this name.
pub(crate) fn is_marketplace(name: &str) -> bool {
    MARKETPLACES.contains(&name) || name.starts_with("claudeai-")
}
