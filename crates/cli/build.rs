//! Gives the main thread on Windows the 8 MiB of stack that it has elsewhere, instead of 1.
//! The limits on nesting count on it.

fn main() {
    const STACK_BYTES: usize = 8 << 20;
    let target = std::env::var("TARGET").unwrap_or_default();
    if target.ends_with("windows-msvc") {
        println!("cargo::rustc-link-arg-bins=/STACK:{STACK_BYTES}");
    } else if target.contains("windows-gnu") {
        println!("cargo::rustc-link-arg-bins=-Wl,--stack,{STACK_BYTES}");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
