//! Compiles each C++ program against the headers of the client that its binary links. With `all-clients`, it
//! also builds `everything` and `reference` for each protocol, as executables in `OUT_DIR`.

use std::env;
use std::error::Error;
use std::path::{Path, PathBuf};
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
    "TRACY_NO_CONTEXT_SWITCH",
    "TRACY_NO_SAMPLING",
    "TRACY_NO_SYSTEM_TRACING",
    "TRACY_NO_WAIT_STACKS",
];

const CLIENTS: &[Client] = &[
    Client {
        protocol: 82,
        crate_version: "0.30.0",
        defines: &["TRACY_NO_CALLSTACK_INLINES", "TRACY_NO_CODE_TRANSFER"],
        programs: &["call_tree", "hitches", "scenarios"],
    },
    Client {
        protocol: 83,
        crate_version: "0.31.0",
        defines: &["TRACY_FIBERS", "TRACY_ON_DEMAND"],
        programs: &["everything", "scenarios"],
    },
];

/// Each protocol, a release of the crate that has it, and the minor number of its release of Tracy.
const ALL_CLIENTS: [(u32, &str, u32); 7] = [
    (64, "0.22.2", 10),
    (66, "0.23.0", 11),
    (69, "0.24.3", 11),
    (74, "0.26.1", 12),
    (76, "0.28.0", 13),
    (82, "0.30.0", 14),
    (83, "0.31.0", 15),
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
    if cfg!(feature = "all-clients") {
        let folder = PathBuf::from(env::var("OUT_DIR")?);
        for (protocol, crate_version, minor) in ALL_CLIENTS {
            let headers = headers(&metadata, crate_version).ok_or("cargo does not list tracy-client-sys")?;
            std::fs::copy(headers.join("common/TracyQueue.hpp"), folder.join(format!("queue-{protocol}.hpp")))?;
            let compilers = ["everything", "reference"].map(|program| {
                compiler(program, &headers, minor).arg(folder.join(format!("{program}-{protocol}"))).spawn()
            });
            for compiler in compilers {
                if !compiler?.wait()?.success() {
                    return Err(format!("a program for protocol {protocol} did not compile").into());
                }
            }
        }
    }
    Ok(())
}

/// A command that lacks only its output's path. The executable holds no path of this machine, nor do its streams.
fn compiler(program: &str, headers: &Path, minor: u32) -> Command {
    let mut command = Command::new(cc::Build::new().cpp(true).get_compiler().path());
    command.args(["-std=c++17", "-g", "-w", "-DTRACY_FIBERS", &format!("-DMINOR={minor}"), "-I"]).arg(headers);
    command.args(COMMON_DEFINES.iter().map(|define| format!("-D{define}")));
    command.arg(format!("-ffile-prefix-map={}=.", env!("CARGO_MANIFEST_DIR")));
    command.arg(format!("-ffile-prefix-map={}=tracy", headers.display()));
    let library = if program == "everything" { "TracyClient.cpp" } else { "common/tracy_lz4.cpp" };
    command.arg(format!("programs/{program}.cpp")).arg(headers.join(library)).args(["-pthread", "-ldl", "-o"]);
    command
}

/// tracy-client-sys does not tell its dependents where its headers are, so cargo is asked.
fn metadata() -> Result<Value, Box<dyn Error>> {
    let arguments = ["metadata", "--format-version", "1", "--filter-platform", &env::var("TARGET")?];
    let features = cfg!(feature = "all-clients").then_some("--features=kymo-tracy-tests/all-clients");
    let output = Command::new(env::var("CARGO")?).args(arguments).args(features).output()?;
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
