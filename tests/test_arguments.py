"""The fact behind the rule `dollar-digit`, against the real Claude Code."""

import clients


def test_claude_code_puts_an_argument_in_a_snippet(machine):
    body = "```sh\nawk '{ print $1, $(1) }' \"${1}\"\n```\n"
    machine.write(
        ".claude/skills/totals/SKILL.md", f"---\nname: totals\ndescription: Sums.\n---\n{body}"
    )
    request = clients.ask(machine, "claude-code", "/totals first second")
    assert "print second, $(1) }" in request
    assert "${1}" in request
    assert "dollar-digit" in machine.said("lint", ".claude/skills/totals", codes=(0, 1))
