"""`add` and `sync`, beside a bare clone and npm's `skills`."""

from measure import NPM, SAVOIR, Bench, Command, ratio


def install(bench: Bench) -> None:
    if not bench.repository:
        return
    # npm's `skills` restores only from a URL that ends in `.git`.
    link = bench.work / "repository.git"
    link.unlink(missing_ok=True)
    link.symlink_to(bench.repository)
    url, project = link.as_uri(), bench.work / "project"
    project.mkdir(exist_ok=True)
    empty = 'rm -rf ./* .agents .claude "$HOME/.local/state" "$HOME/.cache/savoir/store"; sync'
    clone = bench.seconds(["git", "clone", "--depth", "1", url, "clone"], 10, empty, project)
    peer = [NPM / "node", NPM / "skills"]
    rows: list[tuple[str, Command, str, float | None]] = [
        ("npm `skills add`", [*peer, "add", url, "-s", "*", "-a", "codex", "-y"], empty, None),
        ("npm `skills` restoring", [*peer, "experimental_install"], "rm -rf .agents", None),
        ("`add --all`", [SAVOIR, "add", url, "--all"], empty, 2),
        ("`sync`, warm cache", [SAVOIR, "sync"], "rm -rf .agents; sync", 1),
        ("`sync`, nothing to do", [SAVOIR, "sync"], "", 0.1),
    ]
    for work, command, prepare, target in rows:
        seconds = bench.seconds(command, 10 if target else 3, prepare, project)
        ratio(work, seconds, "`git clone --depth 1`", clone, target)
