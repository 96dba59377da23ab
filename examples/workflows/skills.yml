# For a repository with its skills in skills/: copy this to .github/workflows/, set the repository variable
# SAVOIR_GIT to the git URL of savoir, and let Pages deploy from GitHub Actions.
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
    steps:
      - uses: actions/checkout@v4
        with:
          # `bump` and the site's list of versions read the history.
          fetch-depth: 0
      - uses: actions/cache@v4
        id: savoir
        with:
          path: ~/.cargo/bin/savoir
          key: savoir-0.1.0
      - if: steps.savoir.outputs.cache-hit != 'true'
        run: cargo install --locked --git "$SAVOIR_GIT" savoir
        env:
          SAVOIR_GIT: ${{ vars.SAVOIR_GIT }}
      - run: savoir lint skills --format github
      - run: savoir audit skills --format github
      - run: savoir eval skills
      - if: ${{ !github.event.created }}
        run: savoir bump skills --check --since "$BASE"
        env:
          BASE: ${{ github.event.pull_request.base.sha || github.event.before }}
      - run: savoir site --readme --check
      - run: savoir site --out _site
      # Made by hand, since the usual action leaves out hidden folders such as `.well-known`.
      - run: tar --create --file artifact.tar --directory _site .
      - uses: actions/upload-artifact@v4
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
      - uses: actions/deploy-pages@v4
        id: pages
