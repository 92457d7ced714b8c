//! Names the shared library, or a program that is linked to it by path would look only in that very place.

fn main() {
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux") {
        println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,libkymo_c.so");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
