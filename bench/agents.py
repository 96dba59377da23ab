"""The prompt hook."""

import json

from measure import REQUEST, SAVOIR, Bench, ratio


def hook(bench: Bench) -> None:
    event = {"hook_event_name": "UserPromptSubmit", "session_id": "bench", "prompt": REQUEST}
    (bench.work / "event").write_text(json.dumps(event))
    line = 'exec "$0" hook --agent codex --skills-dir "$1" < event'
    forget = 'rm -rf "$HOME/.cache/savoir/sessions"'
    seconds = bench.seconds(["sh", "-c", line, SAVOIR, bench.tree(1168)], prepare=forget)
    ratio("`hook`, 1,168 skills", seconds, "floor", bench.floor(1168), 4)
