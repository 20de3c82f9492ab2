//! Builds and runs each of `examples/` the way that its comments say.

use crate::support::Sandbox;

#[test]
fn demo() {
    let sandbox = Sandbox::with("examples");
    let compile = "teamstack cc --arch sm_90,gfx90a --report -O2 -Wall -Werror demo.c";
    sandbox.sh(compile).succeeds();
    for arch in ["sm_90", "gfx90a"] {
        let outcome = sandbox.sh(&format!("teamstack run --arch {arch} --seed 1 ./a.out"));
        outcome
            .succeeds()
            .prints("ok: all 512 results")
            .prints("kernel at demo.c:");
    }
}

#[test]
fn make() {
    let outcome = Sandbox::with("examples/make").sh("make -j2 run");
    outcome.succeeds().prints("178 steps");
}

#[test]
fn cmake() {
    let sandbox = Sandbox::with("examples/cmake");
    let configure = r#"cmake -DCMAKE_PREFIX_PATH="$PWD/p" -DTEAMSTACK_ARCH='sm_90;gfx90a' -B"#;
    let line = format!(
        "teamstack install --prefix p; {configure} build -DCMAKE_CXX_COMPILER=clang++
         cmake --build build; teamstack run -- build/primes"
    );
    sandbox.sh(&line).succeeds().prints("below 1000: 168");
    let outcome = sandbox.sh(&format!("{configure} gnu -DCMAKE_CXX_COMPILER=g++"));
    outcome.exits(1).says("works only with clang");
}

#[test]
fn fortran() {
    let sandbox = Sandbox::with("examples/fortran");
    for arch in ["sm_90", "gfx90a"] {
        let outcome = sandbox.sh(&format!("make clean run ARCH={arch}"));
        outcome.succeeds().prints("area under the sine: 2.00000");
    }
}

#[test]
fn two_vendors() {
    let outcome = Sandbox::with("examples/two-vendors").sh("make run");
    outcome
        .succeeds()
        .prints("500500, from the code for NVIDIA")
        .prints("500500, from the code for AMD");
}

#[test]
fn mpi_inside_or_around_mpirun() {
    let sandbox = Sandbox::with("examples/mpi");
    let settings =
        "export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_btl=^tcp";
    for line in [
        "make run",
        "teamstack run --devices 2 -- mpirun --oversubscribe -n 2 ./squares",
    ] {
        let outcome = sandbox.sh(&format!("{settings}; {line}"));
        outcome
            .succeeds()
            .prints("rank 0 used device 0 of 2")
            .prints("rank 1 used device 1 of 2")
            .prints("sum of squares: 333833500");
    }
}
