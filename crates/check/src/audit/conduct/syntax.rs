//! Parses a line of shell, with tree-sitter's grammar of Bash.
//!
//! That parser goes on after an error, as the snippets of a manual need, and does not recurse. It
//! is C, and the text is a stranger's: so it gets a few kilobytes of ASCII at a time, with no
//! here-document, and a budget of steps.

use std::cell::RefCell;
use std::ops::ControlFlow;

use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

use super::pattern::ascii;

/// Substitutions and groups that are read inside each other.
const DEEPEST: usize = 16;

pub(super) type Pipeline = Vec<Command>;

#[derive(Debug, Default)]
pub(super) struct Command {
    /// `NAME=value`, each as one word.
    pub(super) assignments: Vec<Word>,
    pub(super) words: Vec<Word>,
    /// What a group or a subshell holds.
    pub(super) body: Vec<Pipeline>,
    /// The files after `<`, the texts after `<<<`, and the files after `>`.
    pub(super) reads: Vec<Word>,
    pub(super) texts: Vec<Word>,
    pub(super) writes: Vec<Word>,
}

#[derive(Debug)]
pub(super) struct Word {
    /// Without its own quotes.
    pub(super) text: String,
    /// The commands in its `$(…)` and `<(…)`.
    pub(super) substitutions: Vec<Pipeline>,
}

/// `None` for a line that is too tangled.
pub(super) fn parse(line: &str) -> Option<Vec<Pipeline>> {
    let source = simplified(line);
    let tree = tree_of(&source)?;
    Reader { source: &source }.pipelines(tree.root_node(), 0)
}

/// A line that stands alone: `if` and `do` belong to others, and `<name>` to a manual.
fn simplified(line: &str) -> String {
    let line = line.replace("\r\n", "\n").replace('\u{a0}', " ");
    let line = line.replace(|c: char| !matches!(c, ' '..='~' | '\n' | '\t'), "_");
    let line = ascii!(r"<([A-Za-z][\w-]*)>").replace_all(&line, "_${1}_");
    let line = ascii!(r"(^|[^<])<<-? *([^<]|$)").replace_all(&line, "$1<$2");
    let line = ascii!("<{4,}").replace_all(&line, "<");
    // PowerShell's assignments, of a text and of what a command prints, and its substitutions.
    let line = ascii!(r#"^\$(\w+) *= *(["'])"#).replace(&line, "$1=$2");
    let line = ascii!(r"^\$(\w+) *= *(.+)").replace(&line, "$1=$$($2)");
    let line = ascii!(r"( -\w+ )\(([A-Z]\w+-\w+)").replace_all(&line, "$1$$($2");
    let keywords = ascii!(
        r"(^|;)\s*(?:(?:if|elif|then|else|while|until|do|\$|>|[\w*|-]+\)|\w+ *\(\) *\{)(?:\s+|$))+"
    );
    let line = keywords.replace_all(&line, "$1");
    // As a plain command, a loop is an assignment to its variable.
    ascii!(r"(^|;)\s*for ").replace_all(&line, "${1}_for ").into_owned() + "\n"
}

fn tree_of(source: &str) -> Option<Tree> {
    thread_local!(static PARSER: RefCell<Parser> = RefCell::new(Parser::new()));
    // The parser reports once in a hundred steps.
    let mut reports_left = 20 + source.len() / 8;
    let mut within_budget = |_: &ParseState| {
        reports_left = reports_left.saturating_sub(1);
        if reports_left == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let options = ParseOptions::new().progress_callback(&mut within_budget);
    let mut read = |offset: usize, _| source.as_bytes().get(offset..).unwrap_or_default();
    PARSER.with_borrow_mut(|parser| {
        // This also forgets a parse that ran out of steps.
        parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok()?;
        parser.parse_with_options(&mut read, None, Some(options))
    })
}

fn children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).collect()
}

struct Reader<'a> {
    source: &'a str,
}

impl Reader<'_> {
    /// The pipelines at or below a node. A long `a && b && …` is a deep tree, hence the stack.
    fn pipelines(&self, node: Node, depth: usize) -> Option<Vec<Pipeline>> {
        if depth > DEEPEST {
            return None;
        }
        let mut pipelines: Vec<Pipeline> = Vec::new();
        let mut pending = vec![node];
        while let Some(node) = pending.pop() {
            match node.kind() {
                "pipeline" => {
                    let stages = children(node).into_iter().map(|it| self.command(it, depth));
                    pipelines.push(stages.collect::<Option<_>>()?);
                }
                "command"
                | "declaration_command"
                | "variable_assignment"
                | "subshell"
                | "compound_statement" => pipelines.push(vec![self.command(node, depth)?]),
                // The grammar puts it after the whole list, and a shell gives it to the last one.
                "file_redirect" | "herestring_redirect" => {
                    if let Some(last) = pipelines.last_mut().and_then(|it| it.last_mut()) {
                        self.add(last, node, depth)?;
                    }
                }
                _ => pending.extend(children(node).into_iter().rev()),
            }
        }
        Some(pipelines)
    }

    fn command(&self, node: Node, depth: usize) -> Option<Command> {
        let mut command = Command::default();
        match node.kind() {
            "variable_assignment" => self.add(&mut command, node, depth)?,
            "command" | "declaration_command" => {
                for child in children(node) {
                    self.add(&mut command, child, depth)?;
                }
            }
            "subshell" | "compound_statement" => {
                for child in children(node) {
                    command.body.extend(self.pipelines(child, depth + 1)?);
                }
            }
            _ => command.body = self.pipelines(node, depth + 1)?,
        }
        Some(command)
    }

    /// Adds a word, an assignment or a redirection to a command.
    fn add(&self, command: &mut Command, node: Node, depth: usize) -> Option<()> {
        let list = match node.kind() {
            "variable_assignment" => &mut command.assignments,
            "herestring_redirect" => &mut command.texts,
            "file_redirect" if self.source[node.byte_range()].starts_with('<') => {
                &mut command.reads
            }
            "file_redirect" => &mut command.writes,
            _ => &mut command.words,
        };
        if !node.kind().ends_with("_redirect") {
            list.push(self.word(node, depth)?);
            return Some(());
        }
        let mut words = children(node).into_iter().filter(|it| it.kind() != "file_descriptor");
        if let Some(target) = words.next() {
            list.push(self.word(target, depth)?);
        }
        words.try_for_each(|argument| self.add(command, argument, depth))
    }

    fn word(&self, node: Node, depth: usize) -> Option<Word> {
        let text = unquoted(&self.source[node.byte_range()]);
        let mut substitutions = Vec::new();
        let mut pending = vec![node];
        while let Some(node) = pending.pop() {
            if node.kind().ends_with("_substitution") {
                substitutions.extend(self.substitution(node, depth + 1)?);
            } else {
                pending.extend(children(node));
            }
        }
        Some(Word { text, substitutions })
    }

    /// `$(< file)` is short for `$(cat file)`.
    fn substitution(&self, node: Node, depth: usize) -> Option<Vec<Pipeline>> {
        let mut pipelines = self.pipelines(node, depth)?;
        if let Some(redirect) = node.child_by_field_name("redirect") {
            let mut command = Command::default();
            self.add(&mut command, redirect, depth)?;
            pipelines.push(vec![command]);
        }
        Some(pipelines)
    }
}

/// A backslash stays unless it escapes a quote or a space, since Windows has it in paths.
fn unquoted(word: &str) -> String {
    let mut text = String::with_capacity(word.len());
    let mut open = None;
    let mut characters = word.chars().peekable();
    while let Some(character) = characters.next() {
        match (character, open) {
            ('"' | '\'', None) => open = Some(character),
            _ if open == Some(character) => open = None,
            ('\\', None | Some('"')) => {
                text.push(characters.next_if(|it| matches!(it, '"' | ' ' | '$')).unwrap_or('\\'));
            }
            _ => text.push(character),
        }
    }
    text
}
