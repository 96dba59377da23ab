"""`stats` on 1 GB of transcripts, half Claude Code's and half Codex's."""

import json
import random
import shutil
import uuid
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from measure import REQUEST, SAVOIR, Bench, ratio

Row = dict[str, Any]
CODE = 'export const label = (field) => `${field.name}: "${field.value}"`; // <input type="text">\n'
PROSE = "The form has nine fields, and six are required. "
PROJECTS = 8
# A session has this many prompts. Each leads to 12 calls, and one in ten to a skill as well.
PROMPTS, CALLS, LOAD_EVERY = 20, 12, 10
# Of tool results: most are short, and a few are whole files.
RESULT_BYTES = (200, 200, 600, 600, 2000, 2000, 6000, 20_000)


def stats(bench: Bench) -> None:
    home = Path(bench.env["HOME"])
    folders = [home / ".claude/projects", home / ".codex/sessions"]
    roots = [home / ".claude/skills", home / ".agents/skills"]
    for root in roots:
        root.parent.mkdir(exist_ok=True)
        root.symlink_to(bench.tree(1168))
    writer = Writer(bench, sorted(it.name for it in bench.tree(1168).iterdir()))
    command = [str(SAVOIR), "stats", "--json"]
    forget = 'rm -f "$HOME/.cache/savoir/history"'

    megabytes = []
    for size in (100e6, 1e9):
        writer.grow(folders, size)
        report = json.loads(bench.run(command))
        if sum(skill["loads"] for skill in report["skills"]) != writer.loads:
            raise SystemExit(f"stats did not count the {writer.loads} loads")
        bench.run(["sh", "-c", forget])
        megabytes.append(bench.megabytes(command))

    rg = bench.seconds(["rg", "-c", "SKILL.md", *folders], runs=10)
    first = bench.seconds(command, runs=10, prepare=forget)
    ratio("`stats`, 1 GB of transcripts, 1,168 skills", first, "`rg -c`", rg, 3)
    ratio("`stats`, second run", bench.seconds(command, runs=10), "`rg -c`", rg, None)
    small, large = megabytes
    print(f"| `stats`, peak memory on 1 GB | {large:.1f} MB | on 100 MB, {small:.1f} MB ", end="")
    print(f"| {large / small:.2f} × | flat |", flush=True)
    for root, folder in zip(roots, folders, strict=True):
        root.unlink()
        shutil.rmtree(folder)


class Writer:
    """Writes sessions with the keys, and the order of keys, that the two clients use."""

    def __init__(self, bench: Bench, skills: list[str]) -> None:
        self.work, self.skills = bench.work, skills
        self.random = random.Random(1)
        self.time = datetime(2026, 3, 1)
        self.bytes = self.sessions = self.loads = 0

    def grow(self, folders: list[Path], size: float) -> None:
        while self.bytes < size:
            cwd = self.work / f"project-{self.random.randrange(PROJECTS)}"
            cwd.mkdir(exist_ok=True)
            agent = self.sessions % 2
            rows = self.codex(str(cwd)) if agent else self.claude(str(cwd))
            file = folders[agent] / cwd.name / f"{self.id()}.jsonl"
            file.parent.mkdir(parents=True, exist_ok=True)
            lines = (json.dumps(row, separators=(",", ":")) + "\n" for row in rows)
            self.bytes += file.write_text("".join(lines))
            self.sessions += 1

    def id(self) -> str:
        return str(uuid.UUID(int=self.random.getrandbits(128)))

    def now(self) -> str:
        self.time += timedelta(seconds=5)
        return self.time.isoformat(timespec="milliseconds") + "Z"

    def skill(self, prompt: int) -> str | None:
        if prompt % LOAD_EVERY != 1:
            return None
        self.loads += 1
        return self.random.choice(self.skills[:100])

    def output(self) -> str:
        return CODE * (self.random.choice(RESULT_BYTES) // len(CODE))

    def claude(self, cwd: str) -> Iterator[Row]:
        session = self.id()

        def row(**keys: object) -> Row:
            place = {"uuid": self.id(), "timestamp": self.now(), "cwd": cwd, "sessionId": session}
            return {"parentUuid": self.id(), "isSidechain": False, **keys, **place}

        def assistant(**block: object) -> Row:
            usage = {"input_tokens": 9, "cache_read_input_tokens": 51_000, "output_tokens": 140}
            message = {"id": self.id(), "type": "message", "role": "assistant", "content": [block]}
            return row(message={**message, "usage": usage}, type="assistant")

        def call(tool: str, output: str, **arguments: str) -> Iterator[Row]:
            call_id = self.id()
            yield assistant(type="tool_use", id=call_id, name=tool, input=arguments)
            result = {"tool_use_id": call_id, "type": "tool_result", "content": output}
            message = {"role": "user", "content": [result]}
            yield row(type="user", message=message, toolUseResult={"stdout": output})

        for prompt in range(PROMPTS):
            yield row(type="user", message={"role": "user", "content": REQUEST})
            if skill := self.skill(prompt):
                yield from call("Skill", f"Launching skill: {skill}", skill=skill)
            for _ in range(CALLS):
                yield from call("Bash", self.output(), command="cat src/form.ts")
            yield assistant(type="text", text=PROSE * 20)

    def codex(self, cwd: str) -> Iterator[Row]:
        def row(kind: str, /, **payload: object) -> Row:
            return {"timestamp": self.now(), "type": kind, "payload": payload}

        def item(kind: str, **keys: object) -> Row:
            return row(
                "event_msg", type="item_completed", item={"type": kind, "id": self.id(), **keys}
            )

        def call(line: str) -> Iterator[Row]:
            call_id, output = self.id(), self.output()
            arguments = json.dumps({"cmd": line})
            yield row("response_item", type="function_call", arguments=arguments, call_id=call_id)
            command = {"command": ["/bin/bash", "-lc", line], "parsed_cmd": [{"cmd": line}]}
            yield item("CommandExecution", **command, status="completed", aggregated_output=output)
            yield row("response_item", type="function_call_output", call_id=call_id, output=output)
            yield row("event_msg", type="token_count", info={"total_tokens": 51_149})

        yield row("session_meta", id=self.id(), cwd=cwd, base_instructions={"text": PROSE * 400})
        for prompt in range(PROMPTS):
            content = [{"type": "input_text", "text": REQUEST}]
            yield row("response_item", type="message", role="user", content=content)
            yield item("UserMessage", content=content)
            if skill := self.skill(prompt):
                yield from call(f"cat /skills/{skill}/SKILL.md")
            for _ in range(CALLS):
                yield from call("cat src/form.ts")
            yield item("AgentMessage", content=[{"type": "Text", "text": PROSE * 20}])
