# These call the `savoir` on the PATH. They check every skill, since a change to any file can break a link.
- id: savoir-lint
  name: savoir lint
  description: Find what would keep Agent Skills from firing, loading or travelling well
  entry: savoir lint
  language: system
  pass_filenames: false
- id: savoir-bump
  name: savoir bump --check
  description: Fail when an Agent Skill changed and its version did not
  entry: savoir bump --check
  language: system
  pass_filenames: false
