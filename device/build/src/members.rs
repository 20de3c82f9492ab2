//! Splits the runtime into the members of its archive.
//!
//! The host runtime starts a polling thread for any image that has an RPC client, and no linker
//! drops a symbol that the host may look up. So the client is a member of its own, and only the
//! member with the entry points that print, allocate or may fail asks for it.

use crate::llvm::Llvm;
use crate::once_in;
use anyhow::{Context, Result};
use regex_lite::Regex;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

const CLIENT: &str = "__llvm_rpc_client";

/// Entry points that nearly every kernel calls, and that fail only on their way to something that
/// brings the client in, or on a heap too small for a table of threads.
const COMMON: [&str; 7] = [
    "__kmpc_target_init",
    "__kmpc_target_deinit",
    "__kmpc_parallel_60",
    "__kmpc_kernel_parallel",
    "__kmpc_kernel_end_parallel",
    "__kmpc_barrier",
    "__kmpc_cancel_barrier",
];

/// Writes `whole.bc`, `common.bc`, `reporting.bc` and `client.bc` into a directory, which it returns.
pub fn split(code: &Path) -> Result<PathBuf> {
    let dir = code.with_file_name("members");
    once_in(&dir, || {
        let llvm = Llvm::find()?;
        let text = String::from_utf8(llvm.run("llvm-dis", &["-"], &fs::read(code)?)?)?;
        let write = |name: &str, ir: &str| -> Result<()> {
            Ok(fs::write(
                dir.join(name),
                llvm.run("llvm-as", &["-"], ir.as_bytes())?,
            )?)
        };
        let optional = format!("@{CLIENT} = extern_weak ");
        let required = |ir: &str| ir.replace(&optional, &format!("@{CLIENT} = external "));
        write("whole.bc", &required(&text))?;

        let declaration = text
            .lines()
            .find(|line| line.starts_with(&optional))
            .context("no client")?;
        let definition = declaration
            .replace("extern_weak", "weak")
            .replace(", align", " zeroinitializer, align");
        let target: String = text
            .lines()
            .filter(|line| line.starts_with("target "))
            .collect::<Vec<_>>()
            .join("\n");
        write("client.bc", &format!("{target}\n{definition}\n"))?;

        let mut arguments: Vec<String> = reporting(&text)?
            .iter()
            .map(|name| format!("--func={name}"))
            .collect();
        arguments.extend(["-S".into(), "-".into()]);
        let extract = |arguments: &[String]| -> Result<String> {
            Ok(String::from_utf8(llvm.run(
                "llvm-extract",
                arguments,
                text.as_bytes(),
            )?)?)
        };
        let mut reporting = extract(&arguments)?;
        if !reporting.contains(&optional) {
            reporting = format!("{reporting}\n{declaration}\n");
        }
        let uses_client = format!(
            "@llvm.compiler.used = appending global [1 x ptr] \
             [ptr addrspacecast (ptr addrspace(1) @{CLIENT} to ptr)], section \"llvm.metadata\"\n"
        );
        write("reporting.bc", &(required(&reporting) + &uses_client))?;
        arguments.push("--delete".into());
        write("common.bc", &extract(&arguments)?)
    })?;
    Ok(dir)
}

/// The exports that can reach the client.
fn reporting(ir: &str) -> Result<Vec<&str>> {
    let symbol = Regex::new(r"@(\w+)")?;
    let mut functions = BTreeMap::new();
    for definition in ir.split("\ndefine ").skip(1) {
        let body = definition.split("\n}").next().unwrap_or_default();
        let mut names = symbol
            .captures_iter(body)
            .filter_map(|found| found.get(1))
            .map(|name| name.as_str());
        let name = names.next().context("a function with no name")?;
        functions.insert(
            name,
            (!body.starts_with("internal"), names.collect::<Vec<_>>()),
        );
    }
    let mut reaching = BTreeSet::from([CLIENT]);
    while let Some((name, _)) = functions.iter().find(|(name, (_, uses))| {
        !reaching.contains(*name) && uses.iter().any(|used| reaching.contains(used))
    }) {
        reaching.insert(name);
    }
    let exported = |name: &&str| functions.get(name).is_some_and(|(exported, _)| *exported);
    Ok(reaching
        .into_iter()
        .filter(exported)
        .filter(|name| !COMMON.contains(name))
        .collect())
}
