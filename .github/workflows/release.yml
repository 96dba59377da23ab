name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        os: [ubuntu-22.04, ubuntu-22.04-arm, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - run: rustup default 1.95
      - run: pipx run maturin build --release --locked --out dist
      - name: Archive the binary with its manual
        run: |
          name="savoir-$GITHUB_REF_NAME-$RUNNER_OS-$RUNNER_ARCH"
          cargo install --locked --path crates/cli --root "$name" --no-track
          "$name/bin/savoir" man "$name/share/man/man1"
          cp README.md LICENSE-* "$name"
          tar czf "dist/$name.tar.gz" "$name"
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.os }}
          path: dist

  draft:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          merge-multiple: true
      - run: |
          sha256sum -- * > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --generate-notes --repo "$GITHUB_REPOSITORY" ./*
        env:
          GH_TOKEN: ${{ github.token }}
