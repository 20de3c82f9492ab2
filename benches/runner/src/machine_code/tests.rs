//! The search, on listings that are short enough to count by eye.

use super::*;

/// Instructions and labels, one a line, dressed as nvdisasm prints them.
fn on_nvidia(body: &str, shape: Shape, tier: Tier) -> Result<Work> {
    let line = |line: &str| match line.ends_with(':') {
        true => format!("{line}\n"),
        false => format!("  /*0000*/  {line} ;\n"),
    };
    let text = String::from_iter(body.lines().map(str::trim).map(line));
    let listing = Listing::of_sass(&format!(".text.pair_in_function:\n{text}"));
    probe(&listing, &sass::ISA, shape, Some(tier))
}

/// The same, as llvm-objdump prints them.
fn on_amd(body: &str, shape: Shape, tier: Tier) -> Result<Work> {
    let line = |line: &str| match line.strip_suffix(':') {
        Some(label) => format!("0100 <{label}>:\n"),
        None => format!("\t{line}  // 0100: BF8C0000\n"),
    };
    let text = String::from_iter(body.lines().map(str::trim).map(line));
    let listing = Listing::of_amdgpu(&format!("0100 <pair_in_function>:\n{text}"));
    probe(&listing, &amdgpu::ISA, shape, Some(tier))
}

fn figures(work: Result<Work>) -> [i64; 7] {
    let w = work.unwrap();
    [
        w.instructions,
        w.waits,
        w.shared,
        w.global,
        w.saves,
        w.restores,
        w.lane_moves,
    ]
}

const SASS: &str = "STL [R1], R2
    PMTRIG 0x2
    LDS R3, [R24]
    NOP
    ISETP.GE.U32.AND P0, PT, R3, 0x10, PT
    @P0 STS [R24], R3
    @P0 BRA `(.L_x_1)
    ISETP.GE.AND P0, PT, R5, R11, PT
    @!P0 CALL.ABS.NOINC `(slowly)
    ST.E.64 desc[UR4][R6.64], R4
    .L_x_1:
    STG.E.64.STRONG.SYS desc[UR4][R16.64], R4
    ISETP.NE.U32.AND P0, PT, R4, R6, PT
    @!P0 STS [R24], R3
    @P0 ST.E.64 desc[UR4][R6.64], R4
    PMTRIG 0x4
    LDL R2, [R1]
    RET.ABS.NODEC R20 0x0";

#[test]
fn sass_that_is_predicated_off_is_issued_and_accesses_nothing() {
    assert_eq!(
        figures(on_nvidia(SASS, Shape::Kernel, Tier::Shared)),
        [8, 1, 3, 1, 0, 0, 0]
    );
    let unmarked = SASS.replace("PMTRIG", "NOP");
    assert_eq!(
        figures(on_nvidia(&unmarked, Shape::Function, Tier::Spilled)),
        [14, 3, 1, 3, 1, 1, 0]
    );
}

#[test]
fn a_predicate_keeps_its_value_until_it_is_written() {
    let length = |between: &str| {
        let body = format!(
            "@P0 STS [R0], R1
            {between}
            @!P0 BRA `(.L_x_1)
            MOV R1, R2
            .L_x_1:
            STS [R0], R1
            STG.E.64 [R2], R4
            RET"
        );
        on_nvidia(&body, Shape::Function, Tier::Shared)
            .unwrap()
            .instructions
    };
    assert_eq!(length("SEL R4, R5, R6, P0"), 7);
    assert_eq!(length("BRA.DIV UR4, `(.L_x_1)"), 7);
    assert_eq!(length("IADD3 R4, P0, R5, R6, RZ"), 6);
    assert_eq!(length("PLOP3.LUT P0, PT, PT, PT, PT, 0x80, 0x0"), 7);
    assert_eq!(length("PLOP3.LUT P0, PT, P0, PT, PT, 0x8, 0x0"), 6);
}

const AMDGPU: &str = "s_waitcnt vmcnt(0)
    buffer_store_dword v40, off, s[0:3], s33
    v_writelane_b32 v40, s30, 0
    v_cmp_lt_u32_e32 vcc, s6, v0
    s_and_saveexec_b64 s[16:17], vcc
    s_xor_b64 s[16:17], exec, s[16:17]
    ds_write_b32 v64, v0
    ds_write_b32 v64, v1
    s_andn2_saveexec_b64 s[18:19], s[16:17]
    s_cbranch_execz L1
    flat_store_dwordx2 v[0:1], v[2:3]
    flat_store_dwordx2 v[0:1], v[4:5]
    L1:
    s_or_b64 exec, exec, s[18:19]
    global_store_dwordx2 v[6:7], v[2:3], off
    v_readlane_b32 s30, v40, 0
    buffer_load_dword v40, off, s[0:3], s33
    s_setpc_b64 s[30:31]";

#[test]
fn a_block_with_no_active_lane_is_issued_and_accesses_nothing() {
    let of = |tier| figures(on_amd(AMDGPU, Shape::Function, tier));
    assert_eq!(of(Tier::Shared), [14, 1, 2, 1, 1, 1, 2]);
    assert_eq!(of(Tier::Spilled), [16, 1, 0, 3, 1, 1, 2]);
}

#[test]
fn a_flag_that_passes_through_other_registers_still_decides_its_branch() {
    let length = |flag: &str| {
        let body = format!(
            "s_incperflevel 1
            s_mov_b32 s4, {flag}
            v_writelane_b32 v40, s4, 3
            v_readlane_b32 s5, v40, 3
            v_cndmask_b32_e64 v1, 0, 1, s5
            s_mov_b32 s6, exec_lo
            v_cmpx_ne_u32_e32 0, v1
            s_cbranch_execz L1
            v_add_nc_u32_e32 v0, 1, v0
            L1:
            s_or_b32 exec_lo, exec_lo, s6
            ds_store_b32 v2, v0
            global_store_b64 v[6:7], v[2:3], off
            ds_store_b32 v2, v0
            s_decperflevel 1"
        );
        on_amd(&body, Shape::Kernel, Tier::Shared)
            .unwrap()
            .instructions
    };
    assert_eq!([length("0"), length("-1"), length("s9")], [11, 12, 11]);
}

#[test]
fn a_path_that_cannot_be_found_is_an_error() {
    let why = |found: Result<Work>| found.unwrap_err().to_string();
    let calling = SASS.replace("@!P0 CALL", "CALL");
    assert!(why(on_nvidia(&calling, Shape::Kernel, Tier::Spilled)).starts_with("no path"));
    let calling = AMDGPU.replace("L1:", "s_swappc_b64 s[30:31], s[6:7]\nL1:");
    assert!(why(on_amd(&calling, Shape::Function, Tier::Spilled)).starts_with("no path"));
    assert!(why(on_amd("L1:\ns_branch L1", Shape::Function, Tier::Shared)).starts_with("no path"));
    assert!(why(on_amd(AMDGPU, Shape::Kernel, Tier::Shared)).ends_with("lacks the probe"));
}
