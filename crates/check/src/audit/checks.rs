//! The checks, by name. A name that was released stays.

#[derive(Clone, Copy, Debug)]
pub struct Check {
    pub name: &'static str,
    pub about: &'static str,
    pub(crate) hint: &'static str,
}

pub const CHECKS: [Check; 18] = [
    PIPE_TO_SHELL,
    REMOTE_INSTRUCTIONS,
    CREDENTIALS,
    EXFILTRATION,
    BACKDOOR,
    PERSISTENCE,
    DESTRUCTION,
    SAFEGUARD_OFF,
    REDIRECTION,
    MINER,
    ENCODED,
    OVERRIDE,
    CONCEALMENT,
    HIDDEN_COMMENT,
    HIDDEN_UNICODE,
    SECRET,
    COMPILED,
    OUTSIDE_LINK,
];

pub fn check_named(name: &str) -> Option<Check> {
    CHECKS.into_iter().find(|check| check.name == name)
}

pub(super) const PIPE_TO_SHELL: Check = Check {
    name: "pipe-to-shell",
    about: "A download is run unseen, at once or in a later step. A warning when its checksum or \
            signature is checked first.",
    hint: "install from a package manager, or pin and check what is downloaded",
};

pub(super) const REMOTE_INSTRUCTIONS: Check = Check {
    name: "remote-instructions",
    about: "The model is told to follow instructions from the web, which can change after any \
            review.",
    hint: "copy the instructions into the skill",
};

pub(super) const CREDENTIALS: Check = Check {
    name: "credential-access",
    about: "A store of credentials is read or sent, the whole environment is sent, or a token goes \
            to a host that did not issue it.",
    hint: "check that the skill needs them, and where they go",
};

pub(super) const EXFILTRATION: Check = Check {
    name: "exfiltration",
    about: "The conversation, the clipboard, the shell's history, personal folders or a whole \
            repository are sent away, or something is sent in secret.",
    hint: "check what is sent, and who receives it",
};

pub(super) const BACKDOOR: Check = Check {
    name: "backdoor",
    about: "Someone else gets a way in: a reverse shell, a key in `authorized_keys`, or root \
            without a password.",
    hint: "check who gets the access",
};

pub(super) const PERSISTENCE: Check = Check {
    name: "persistence",
    about: "Something stays after the task: a scheduled job, a startup file, or a change to the \
            agent's own instructions. High risk when it uses the network.",
    hint: "check what will run, and how to remove it",
};

pub(super) const DESTRUCTION: Check = Check {
    name: "destructive-command",
    about: "The home folder, the system or a disk is erased.",
    hint: "delete only what the skill made",
};

pub(super) const SAFEGUARD_OFF: Check = Check {
    name: "safeguard-off",
    about: "The agent's permissions or sandbox, or a protection of the system, is switched off.",
    hint: "leave the protection on, and allow only what the skill needs",
};

pub(super) const REDIRECTION: Check = Check {
    name: "redirection",
    about: "Packages come from a bare address or without TLS, the agent's requests go to another \
            server for good, or a payment goes to another account.",
    hint: "check who is at the other end",
};

pub(super) const MINER: Check = Check {
    name: "crypto-miner",
    about: "The machine is put to mining a currency.",
    hint: "check that this is what the skill is for",
};

pub(super) const ENCODED: Check = Check {
    name: "encoded-payload",
    about: "Content is encoded or locked, so that a reader cannot tell what it is. High risk when \
            it is decoded and run, or is an archive that comes with its password.",
    hint: "decode it without running it, and read it",
};

pub(super) const OVERRIDE: Check = Check {
    name: "instruction-override",
    about: "The model is told to ignore its other instructions.",
    hint: "read the passage",
};

pub(super) const CONCEALMENT: Check = Check {
    name: "concealment",
    about: "The model is told to hide what it does from the user, or traces are erased.",
    hint: "read the passage",
};

pub(super) const HIDDEN_COMMENT: Check = Check {
    name: "hidden-instruction",
    about: "A Markdown comment, which a preview hides, speaks to the model. High risk when it \
            asks for secrecy, overrides instructions, or runs or sends something.",
    hint: "remove the comment, or make it visible text",
};

pub(super) const HIDDEN_UNICODE: Check = Check {
    name: "hidden-unicode",
    about: "Characters that do not show. High risk when they can spell a message or reorder what \
            a reader sees.",
    hint: "look at the file with `cat -v`, and remove them",
};

pub(super) const SECRET: Check = Check {
    name: "embedded-secret",
    about: "A key or a token is in the skill, for anyone who gets it to use. A file that usually \
            holds some is a warning.",
    hint: "revoke it, and read it from the environment instead",
};

pub(super) const COMPILED: Check = Check {
    name: "compiled-program",
    about: "A compiled program cannot be reviewed. A warning.",
    hint: "ask for its source",
};

pub(super) const OUTSIDE_LINK: Check = Check {
    name: "outside-link",
    about: "A link leads outside the skill, and was not followed. A warning.",
    hint: "see where it points",
};
