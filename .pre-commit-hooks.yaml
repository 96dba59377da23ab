# These call the `savoir` on the PATH. They check every skill, since a change to any file can break a link.
# Without `always_run`, a commit that only deletes files would skip them.
- id: savoir-lint
  name: savoir lint
  description: Find what would keep Agent Skills from firing, loading or travelling well
  entry: savoir lint
  language: system
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: 3.2.0
- id: savoir-bump
  name: savoir bump --check
  description: Fail when an Agent Skill changed and its version did not
  entry: savoir bump --check
  language: system
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: 3.2.0
