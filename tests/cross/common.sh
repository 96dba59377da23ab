# shellcheck shell=bash
# What a build for another system needs. The scripts beside this one source it from the repository.

tools=$PWD/target/cross
mkdir -p "$tools"

# The standard library is built from its source, so no other target of rustup is needed.
version=$(rustc --version | cut -d ' ' -f 2)
[[ -d $tools/rust-$version/lib ]] ||
  micromamba create -y -q -p "$tools/rust-$version" -c conda-forge --no-deps "rust-src=$version"
export RUSTC_BOOTSTRAP=1
export __CARGO_TESTS_ONLY_SRC_ROOT=$tools/rust-$version/lib/rustlib/src/rust/library
# With `RUSTC_BOOTSTRAP`, some crates build differently, and would evict the usual build.
export CARGO_TARGET_DIR=$tools/build
