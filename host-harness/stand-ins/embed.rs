//! The part of the command's build script that builds the stand-in drivers.

use std::hash::{DefaultHasher, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const SOURCES: [&str; 3] = ["image", "simulator", "stand-ins"];

/// Builds the library, optimized whatever the profile, and tells `src/stand_ins.rs` where it is.
pub fn build() {
    let root = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").unwrap());
    let out = PathBuf::from(env::var_os("OUT_DIR").unwrap());
    for source in SOURCES {
        println!("cargo::rerun-if-changed=host-harness/{source}/src");
        println!("cargo::rerun-if-changed=host-harness/{source}/Cargo.toml");
    }
    let library = cached(&root, || compile(&root, &out));
    let embedded = out.join("stand-ins.so");
    fs::write(&embedded, &library).expect("cannot copy the stand-in drivers");
    let mut hasher = DefaultHasher::new();
    hasher.write(&library);
    println!(
        "cargo::rustc-env=TEAMSTACK_STAND_INS={}",
        embedded.display()
    );
    println!(
        "cargo::rustc-env=TEAMSTACK_STAND_INS_FINGERPRINT={:016x}",
        hasher.finish()
    );
}

fn compile(root: &Path, out: &Path) -> Vec<u8> {
    // `out` is target/PROFILE/build/PACKAGE/out. The outer cargo holds PROFILE locked, and a
    // folder beside it serves every profile.
    let target_dir = out.ancestors().nth(4).unwrap_or(out).join("stand-ins");
    let target = env::var("TARGET").unwrap();
    let status = Command::new(env::var_os("CARGO").unwrap())
        .current_dir(root)
        .args([
            "build",
            "--package=teamstack-stand-ins",
            "--profile=stand-ins",
        ])
        .args(["--target", &target, "--target-dir"])
        .arg(&target_dir)
        // Under clippy this would lint the library, and rebuild it for the next plain build.
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .env_remove("CARGO_BUILD_BUILD_DIR")
        .status()
        .expect("cannot run cargo");
    assert!(
        status.success(),
        "the stand-in drivers did not build: see cargo's output above"
    );
    let library = target_dir
        .join(target)
        .join("stand-ins/libteamstack_stand_ins.so");
    fs::read(&library).unwrap_or_else(|error| panic!("{}: {error}", library.display()))
}

/// Checkouts that share `TEAMSTACK_GPU_TARGET_DIR` build each state of the sources once.
fn cached(root: &Path, compile: impl FnOnce() -> Vec<u8>) -> Vec<u8> {
    fn hash(path: &Path, hasher: &mut DefaultHasher) {
        let Ok(entries) = fs::read_dir(path) else {
            return hasher.write(&fs::read(path).unwrap());
        };
        let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
        paths.sort();
        paths.iter().for_each(|path| hash(path, hasher));
    }
    let Some(shared) = env::var_os("TEAMSTACK_GPU_TARGET_DIR") else {
        return compile();
    };
    let mut hasher = DefaultHasher::new();
    for source in SOURCES {
        hash(
            &root.join("host-harness").join(source).join("src"),
            &mut hasher,
        );
    }
    fs::create_dir_all(&shared).unwrap();
    let path = Path::new(&shared).join(format!("stand-ins-{:016x}.so", hasher.finish()));
    let lock = fs::File::create(path.with_extension("lock")).unwrap();
    lock.lock().unwrap();
    fs::read(&path).unwrap_or_else(|_| {
        let library = compile();
        fs::write(&path, &library).unwrap();
        library
    })
}
