//! `teamstack run`.

use crate::support::{Sandbox, skip_for_real_gpu, with_gpu};

/// A folder in which `./a.out` has been built by `teamstack cc` with these arguments.
fn built(arguments: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.sh(&format!("teamstack cc {arguments}")).succeeds();
    sandbox
}

#[test]
fn stdout_and_the_status_are_the_programs() {
    let line = "echo in | teamstack run --on sim -- sh -c 'cat; echo \"$1\"; exit 7' sh --seed";
    let outcome = Sandbox::new().sh(line).exits(7);
    assert_eq!(outcome.stdout, "in\n--seed\n");
}

#[test]
fn its_own_failures_have_the_statuses_of_env() {
    let sandbox = Sandbox::new();
    let run = |program| sandbox.sh(&format!("teamstack run -- {program}"));
    run("./nothing").exits(127).says("no program ./nothing");
    run("main.c").exits(127).says("did you mean ./main.c?");
    run("./main.c").exits(126).says("not an executable");
    run(".").exits(126).says("not an executable");
    sandbox.sh("teamstack run --on gpu --seed 1 true").exits(2);
    sandbox.sh("teamstack run --devices 0 true").exits(2);
    let outcome = sandbox.sh("teamstack run --stats no/such.json true");
    outcome.exits(125).says("folder does not exist");
}

#[test]
fn it_prefers_a_gpu_that_suits_the_program_and_says_where_it_ran() {
    let sandbox = built("--arch sm_90 -O1 main.c sum.c");
    let with = |gpu, on| sandbox.sh(&format!("{} teamstack run {on} ./a.out", with_gpu(gpu)));
    with("sm_90", "")
        .sums_on_a_device()
        .says("running on the GPU");
    with("sm_90", "--seed 3")
        .sums_on_a_device()
        .says("simulator (sm_90, seed 3)");
    let mismatch = "built for sm_90 and the GPU is";
    with("sm_80", "")
        .sums_on_a_device()
        .says("on the simulator")
        .says(mismatch);
    with("sm_80", "--on gpu").exits(125).says(mismatch);
    let outcome = sandbox.sh("teamstack run --arch gfx90a ./a.out");
    outcome.exits(125).says("built for sm_90");

    if !skip_for_real_gpu() {
        let outcome = sandbox.sh("teamstack run ./a.out");
        outcome.sums_on_a_device().says("on the simulator (sm_90)");
        let outcome = sandbox.sh("teamstack run --on gpu ./a.out");
        outcome.exits(125).says("this machine has no GPU");
    }
}

#[test]
fn it_never_falls_back_to_the_host() {
    let sandbox = built("--arch gfx90a -O1 main.c sum.c");
    let outcome = sandbox.sh("OMP_TARGET_OFFLOAD=disabled teamstack run --on sim ./a.out");
    outcome
        .sums_on_a_device()
        .says("ignoring OMP_TARGET_OFFLOAD");

    // The shell hides the program, so the simulated GPU is of the wrong vendor.
    let outcome = sandbox.sh("teamstack run --on sim -- sh -c 'exec ./a.out' || exit 1");
    assert_eq!(outcome.exits(1).says("mandatory").stdout, "");

    let outcome = sandbox.sh("clang -fopenmp main.c sum.c; teamstack run ./a.out");
    outcome.exits(125).says("has no GPU code");
}

#[test]
fn the_simulator_refuses_a_program_with_no_bitcode() {
    let sandbox = built("--arch sm_90 -O1 -fno-offload-lto main.c sum.c");
    let run = "teamstack run --on sim ./a.out";
    sandbox
        .sh(run)
        .exits(125)
        .says("a.out has none for its sm_90 kernels");
    // Here the link embeds bitcode, but not the kernel's.
    let mixed = format!(
        "teamstack cc --arch sm_90 -O1 -fno-offload-lto -c sum.c
         teamstack cc --arch sm_90 -O1 main.c sum.o; {run}"
    );
    sandbox.sh(&mixed).exits(125).says("has none");
}

#[test]
fn images_are_found_in_shared_libraries_and_behind_launchers() {
    let sandbox = built("--arch gfx1100 -O1 -fPIC -shared sum.c -o libsum.so");
    sandbox
        .sh("clang main.c -L. -lsum -Wl,-rpath,'$ORIGIN'")
        .succeeds();
    for launcher in ["", "env A=b nice"] {
        let outcome = sandbox.sh(&format!("teamstack run --on sim -- {launcher} ./a.out"));
        outcome.sums_on_a_device().says("simulator (gfx1100)");
    }
}

#[test]
fn an_unknown_stack_need_is_explained_and_provided_for() {
    let sandbox = Sandbox::new();
    let outcome = sandbox.sh("teamstack cc --arch sm_90 -O0 recursive.c");
    outcome
        .succeeds()
        .says("nvlink warning")
        .says("may recurse");
    let outcome = sandbox.sh("teamstack run --on sim ./a.out");
    outcome
        .says("setting LIBOMPTARGET_STACK_SIZE=8192")
        .prints("55 with a stack of 8192");
    let outcome = sandbox.sh("LIBOMPTARGET_STACK_SIZE=4096 teamstack run --on sim ./a.out");
    outcome
        .never_says("setting")
        .prints("55 with a stack of 4096");
}

#[test]
fn stats_go_where_asked_and_each_rank_gets_a_file() {
    let sandbox = built("--arch sm_90 -O1 main.c sum.c");
    let outcome =
        sandbox.sh("mkdir away; teamstack run --stats s.json -- env -C away \"$PWD/a.out\"");
    outcome.sums_on_a_device();
    let stats = sandbox.read("s.json");
    for key in [
        "warp_instructions",
        "global_atomics",
        "barriers",
        "driver_mallocs",
    ] {
        assert!(stats.contains(&format!("\"{key}\"")), "{stats}");
    }
    let outcome = sandbox.sh("PMI_RANK=1 PMI_SIZE=2 teamstack run --stats s.json ./a.out");
    outcome.sums_on_a_device().says("rank 1 running");
    assert_eq!(sandbox.read("s.rank1.json"), stats);
}

#[test]
fn races_are_reported_only_on_request() {
    let sandbox = built("--arch sm_90 -O1 race.c");
    sandbox.sh("teamstack run --on sim ./a.out").succeeds();
    let outcome = sandbox.sh("teamstack run --races ./a.out || exit 1");
    outcome.exits(1).says("data race");
}
