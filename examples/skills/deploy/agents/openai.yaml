# A deployment must never start by itself: only `$deploy` loads this skill.
policy:
  allow_implicit_invocation: false
