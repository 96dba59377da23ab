# For a repository with its skills in skills/. Copy this to .github/workflows/, then:
# - set the repository variables SAVOIR_GIT, the git URL of savoir, and SAVOIR_REV, a tag or a commit of it;
# - let Pages deploy from GitHub Actions;
# - give one skill at least some trigger tests, or remove the `eval` step;
# - run `savoir site --readme` and commit the README's table, or remove that step.
name: Skills

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    env:
      BASE: ${{ github.event.pull_request.base.sha || github.event.before }}
    steps:
      - uses: actions/checkout@v5
        with:
          # `bump` and the site's list of versions read the history.
          fetch-depth: 0
      - uses: actions/cache@v5
        id: savoir
        with:
          path: ~/.cargo/bin/savoir
          key: savoir-${{ runner.os }}-${{ runner.arch }}-${{ vars.SAVOIR_GIT }}-${{ vars.SAVOIR_REV }}
      - if: steps.savoir.outputs.cache-hit != 'true'
        run: cargo install --locked --git "${SAVOIR_GIT:?}" --rev "${SAVOIR_REV:?}" savoir
        env:
          SAVOIR_GIT: ${{ vars.SAVOIR_GIT }}
          SAVOIR_REV: ${{ vars.SAVOIR_REV }}
      - run: savoir lint skills --format github
      - run: savoir audit skills --format github
      - run: savoir eval skills
      # After a force push, the branch's former commit is not in the clone.
      - if: ${{ !github.event.created }}
        id: base
        run: |
          if git cat-file -e "$BASE^{commit}" 2>/dev/null || git fetch --quiet origin "$BASE"; then
            echo "found=true" >> "$GITHUB_OUTPUT"
          else
            echo "::warning::The versions were not checked: the commit $BASE is gone."
          fi
      - if: steps.base.outputs.found == 'true'
        run: savoir bump skills --check --since "$BASE"
      - run: savoir site --readme --check
      - run: savoir site --out _site
      # Made by hand, since the usual action leaves out hidden folders such as `.well-known`.
      - run: tar --create --file artifact.tar --directory _site .
      - uses: actions/upload-artifact@v6
        with:
          name: github-pages
          path: artifact.tar

  publish:
    if: github.event_name == 'push'
    needs: check
    runs-on: ubuntu-latest
    concurrency: pages
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.pages.outputs.page_url }}
    steps:
      - uses: actions/deploy-pages@v5
        id: pages
