//! Compiles each C++ program against the headers of the client that its binary links.

use std::env;
use std::error::Error;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;

struct Client {
    protocol: u32,
    crate_version: &'static str,
    /// What the crate's features in Cargo.toml define, beyond `COMMON_DEFINES`. The headers must see the same.
    defines: &'static [&'static str],
    programs: &'static [&'static str],
}

const COMMON_DEFINES: &[&str] = &[
    "TRACY_ENABLE",
    "TRACY_ONLY_LOCALHOST",
    "TRACY_NO_BROADCAST",
    "TRACY_NO_CALLSTACK_INLINES",
    "TRACY_NO_CODE_TRANSFER",
    "TRACY_NO_CONTEXT_SWITCH",
    "TRACY_NO_SAMPLING",
    "TRACY_NO_SYSTEM_TRACING",
    "TRACY_NO_WAIT_STACKS",
];

const CLIENTS: &[Client] = &[
    Client { protocol: 82, crate_version: "0.30.0", defines: &[], programs: &["call_tree", "scenarios"] },
    Client {
        protocol: 83,
        crate_version: "0.31.0",
        defines: &["TRACY_FIBERS", "TRACY_ON_DEMAND"],
        programs: &["everything", "scenarios"],
    },
];

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo:rerun-if-changed=programs");
    println!("cargo:rustc-link-search=native={}", env::var("OUT_DIR")?);
    let metadata = metadata()?;
    for client in CLIENTS {
        let headers = headers(&metadata, client.crate_version).ok_or("cargo does not list tracy-client-sys")?;
        for program in client.programs {
            let mut build = cc::Build::new();
            build.cpp(true).std("c++17").warnings(false).cargo_metadata(false).include(&headers);
            for define in COMMON_DEFINES.iter().chain(client.defines) {
                build.define(define, None);
            }
            // The programs use what Tracy 0.14 added.
            build.define("MINOR", "14");
            build.file(format!("programs/{program}.cpp")).try_compile(&format!("{program}_{}", client.protocol))?;
        }
    }
    Ok(())
}

/// tracy-client-sys does not tell its dependents where its headers are, so cargo is asked.
fn metadata() -> Result<Value, Box<dyn Error>> {
    let arguments = ["metadata", "--format-version", "1", "--filter-platform", &env::var("TARGET")?];
    let output = Command::new(env::var("CARGO")?).args(arguments).output()?;
    if !output.status.success() {
        return Err(format!("cargo metadata failed: {}", String::from_utf8_lossy(&output.stderr)).into());
    }
    Ok(serde_json::from_slice(&output.stdout)?)
}

fn headers(metadata: &Value, version: &str) -> Option<PathBuf> {
    let mut packages = metadata["packages"].as_array()?.iter();
    let package = packages.find(|package| package["name"] == "tracy-client-sys" && package["version"] == version)?;
    Some(PathBuf::from(package["manifest_path"].as_str()?).with_file_name("tracy"))
}
