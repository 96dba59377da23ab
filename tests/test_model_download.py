"""Fetching a sentence model, from a mock of Hugging Face on loopback."""

import threading
from collections.abc import Iterator
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from conftest import Machine

NEW, OLD = "a" * 40, "b" * 40
REVISIONS = {"main": NEW, "v1": OLD, "refs%2Fpr%2F1": OLD, NEW: NEW, OLD: OLD}
WEIGHTS = "model.safetensors"
NEEDED = ["config.json", "tokenizer.json", WEIGHTS]
CACHE = "~/.cache/huggingface/hub"


def content(commit: str, file: str) -> bytes:
    return "".join(f"{commit} {file} {line}\n" for line in range(100)).encode()


@dataclass
class Request:
    path: str
    token: str | None
    range: str | None


class Hub(ThreadingHTTPServer):
    """Serves `/o/m/resolve/REVISION/FILE`, under any prefix."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests: list[Request] = []
        self.statuses: dict[str, int] = {}
        # A path without a prefix is redirected to this one.
        self.redirect = ""
        self.cuts_weights_at: int | None = None
        self.has_ranges = True
        threading.Thread(target=self.serve_forever, daemon=True).start()


class Handler(BaseHTTPRequestHandler):
    server: Hub

    def do_GET(self) -> None:
        hub, wanted = self.server, self.headers["range"]
        hub.requests.append(Request(self.path, self.headers["authorization"], wanted))
        revision, file = self.path.split("/resolve/")[1].split("/", 1)
        if hub.redirect and self.path.startswith("/o/m/"):
            return self.answer(307, {"location": hub.redirect + self.path})
        if file not in NEEDED or revision not in REVISIONS:
            return self.answer(hub.statuses.get(file, 404), {})
        body = content(REVISIONS[revision], file)
        status, headers = 200, {"x-repo-commit": REVISIONS[revision]}
        if wanted and hub.has_ranges:
            start = int(wanted.removeprefix("bytes=").removesuffix("-"))
            if start >= len(body):
                return self.answer(416, {})
            headers["content-range"] = f"bytes {start}-{len(body) - 1}/{len(body)}"
            status, body = 206, body[start:]
        self.answer(status, headers, len(body))
        if self.command == "GET":
            self.wfile.write(body[: hub.cuts_weights_at] if file == WEIGHTS else body)

    do_HEAD = do_GET

    def answer(self, status: int, headers: dict[str, str], size: int = 0) -> None:
        self.send_response(status)
        for name, value in (headers | {"content-length": str(size)}).items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_: object) -> None:
        pass


@pytest.fixture
def hub(machine: Machine) -> Iterator[Hub]:
    server = Hub()
    machine.env["HF_ENDPOINT"] = server.url
    yield server
    server.shutdown()


def fetch(machine: Machine, name: str = "o/m", *flags: str) -> str:
    """The mock's files are no model, so the command fails even after a good download."""
    return machine.said("index", "--sentence-model", name, *flags, codes=[2])


def snapshot(machine: Machine, commit: str = NEW, cache: str = CACHE) -> Path:
    return machine.path(f"{cache}/models--o--m/snapshots/{commit}")


def is_whole(folder: Path) -> bool:
    files = [folder / file for file in NEEDED]
    return all(it.is_file() and it.read_bytes() == content(folder.name, it.name) for it in files)


@pytest.mark.parametrize("has_ranges", [True, False])
def test_an_interrupted_download_resumes(machine: Machine, hub: Hub, has_ranges: bool) -> None:
    hub.cuts_weights_at, hub.has_ranges = 1000, has_ranges
    assert f"cannot fetch the sentence model `o/m`: {WEIGHTS}" in fetch(machine)
    assert not (snapshot(machine) / WEIGHTS).exists()
    hub.cuts_weights_at = None
    fetch(machine)
    assert hub.requests[-1].range == "bytes=1000-"
    assert is_whole(snapshot(machine))


def test_a_leftover_that_is_too_long_is_dropped(machine: Machine, hub: Hub) -> None:
    machine.write(f"{CACHE}/models--o--m/blobs/{NEW}-{WEIGHTS}.incomplete", "x" * 100_000)
    fetch(machine)
    assert is_whole(snapshot(machine))


@pytest.mark.parametrize("revision", ["v1", "refs/pr/1", OLD])
def test_a_revision_is_pinned(machine: Machine, hub: Hub, revision: str) -> None:
    fetch(machine)
    fetch(machine, f"o/m@{revision}")
    assert is_whole(snapshot(machine, OLD))
    hub.requests.clear()
    assert OLD in fetch(machine, f"o/m@{revision}")
    assert NEW in fetch(machine)
    assert hub.requests == []


def test_the_token_follows_a_redirect_within_the_host(machine: Machine, hub: Hub) -> None:
    machine.env["HF_TOKEN"], hub.redirect = "hf_secret", "/moved"
    assert "hf_secret" not in fetch(machine, "o/m", "-v")
    assert is_whole(snapshot(machine))
    assert {it.token for it in hub.requests} == {"Bearer hf_secret"}


def test_the_token_never_reaches_another_host(machine: Machine, hub: Hub) -> None:
    store = Hub()
    machine.env["HF_TOKEN"], hub.redirect, store.redirect = "hf_secret", store.url, "/again"
    fetch(machine)
    store.shutdown()
    assert is_whole(snapshot(machine))
    assert {it.token for it in store.requests} == {None}


def test_a_forbidden_file_is_not_taken_for_an_absent_one(machine: Machine, hub: Hub) -> None:
    hub.statuses["modules.json"] = 403
    for _ in range(2):
        assert "modules.json: http status: 403" in fetch(machine)


def test_the_saved_token_counts_unless_a_variable_has_one(machine: Machine, hub: Hub) -> None:
    machine.env["HF_HOME"] = "~/hf"
    machine.write("~/hf/token", "saved\n")
    fetch(machine)
    assert is_whole(snapshot(machine, cache="~/hf/hub"))
    assert hub.requests[-1].token == "Bearer saved"
    machine.env["HF_TOKEN"] = "set"
    fetch(machine, "o/m@v1")
    assert hub.requests[-1].token == "Bearer set"


def test_the_older_name_of_the_cache_counts(machine: Machine, hub: Hub) -> None:
    machine.env["HUGGINGFACE_HUB_CACHE"] = "~/older"
    fetch(machine)
    assert is_whole(snapshot(machine, cache="~/older"))
    machine.env["HF_HUB_CACHE"] = "~/newer"
    fetch(machine)
    assert is_whole(snapshot(machine, cache="~/newer"))


def test_what_the_first_release_downloaded_is_found(machine: Machine, hub: Hub) -> None:
    machine.write(f"{CACHE}/models--o--m/refs/main", OLD)
    for file in NEEDED:
        machine.write(f"{CACHE}/models--o--m/snapshots/{OLD}/{file}", "")
    assert OLD in fetch(machine)
    machine.env["HUGGINGFACE_HUB_CACHE"] = "~/older"
    assert OLD in fetch(machine)
    assert hub.requests == []


@pytest.mark.parametrize("value", ["1", "on", "YES", "True", "0", "false", "no"])
def test_only_a_yes_means_offline(machine: Machine, hub: Hub, value: str) -> None:
    machine.env["HF_HUB_OFFLINE"] = value
    is_offline = value not in ("0", "false", "no")
    assert ("HF_HUB_OFFLINE is set" in fetch(machine)) == is_offline
    assert (hub.requests == []) == is_offline
