//! What AMD's instructions do, as far as the search for a path cares.
//!
//! Most of a wave's control flow is arithmetic on lane masks, so this follows masks and constants
//! through the registers. A block that is entered with an empty `exec` is issued, and does nothing.

use super::listing::Instruction;
use super::walk::{Effect, Isa, Known, Open};

pub const ISA: Isa = Isa {
    begins_probe: |instruction| instruction.opcode == "s_incperflevel",
    true_at_start: &["exec_lo", "exec_hi"],
    step,
};

/// Stands for the outcome of the comparison at hand.
const OUTCOME: &str = "outcome";
const WAITS: [&str; 4] = ["s_wait", "s_nop", "s_delay_alu", "s_clause"];

fn step<'a>(instruction: &'a Instruction, known: &mut Known) -> Result<Effect<'a>, Open> {
    let (opcode, mut registers) = (instruction.opcode.as_str(), Registers(known));
    if let Some(condition) = opcode.strip_prefix("s_cbranch_") {
        let taken = match condition {
            "execz" | "execnz" => registers.holds("exec_lo")? == (condition == "execnz"),
            "vccz" | "vccnz" => registers.holds("vcc_lo")? == (condition == "vccnz"),
            "scc0" | "scc1" => registers.holds("scc")? == (condition == "scc1"),
            _ => false,
        };
        return Ok(if taken {
            Effect::Jump(instruction.operand(0))
        } else {
            Effect::Plain
        });
    }
    Ok(match opcode {
        _ if WAITS.iter().any(|wait| opcode.starts_with(wait)) => Effect::Wait,
        "s_branch" => Effect::Jump(instruction.operand(0)),
        "s_decperflevel" => Effect::EndOfProbe,
        "s_setpc_b64" if instruction.operand(0) == "s[30:31]" => Effect::Return,
        "s_setpc_b64" | "s_swappc_b64" | "s_call_b64" | "s_trap" | "s_endpgm" => Effect::Leave,
        // These two ignore `exec`.
        "v_writelane_b32" | "v_readlane_b32" => {
            let [to, from, lane] = [0, 1, 2].map(|index| instruction.operand(index));
            match opcode == "v_writelane_b32" {
                true => registers.copy(&format!("{to}.{lane}"), from),
                false => registers.copy(to, &format!("{from}.{lane}")),
            }
            Effect::LaneMove
        }
        _ if opcode.starts_with("s_") => {
            scalar(instruction, &mut registers)?;
            Effect::Plain
        }
        _ if opcode.starts_with("v_cmp") => {
            compare(instruction, &mut registers)?;
            Effect::Plain
        }
        _ if !registers.holds("exec_lo")? => Effect::Plain,
        _ if opcode.starts_with("v_") => {
            vector(instruction, &mut registers)?;
            Effect::Plain
        }
        _ => memory(instruction, &mut registers),
    })
}

fn scalar(instruction: &Instruction, registers: &mut Registers) -> Result<(), Open> {
    let [to, mut left, mut right] = [0, 1, 2].map(|index| instruction.operand(index));
    let name = &instruction.opcode["s_".len()..];
    let name = name.trim_end_matches("_b64").trim_end_matches("_b32");
    let saving = name.strip_suffix("_saveexec");
    let exec = if instruction.opcode.ends_with("_b64") {
        "exec"
    } else {
        "exec_lo"
    };
    let logic: fn(u64, u64) -> u64 = match saving.unwrap_or(name) {
        "and" => |a, b| a & b,
        "or" => |a, b| a | b,
        "xor" => |a, b| a ^ b,
        "andn2" | "and_not1" => |a, b| a & !b,
        "orn2" | "or_not1" => |a, b| a | !b,
        "mov" | "cselect" => {
            if name == "cselect" && !registers.holds("scc")? {
                left = right;
            }
            registers.copy(to, left);
            return Ok(());
        }
        _ => {
            if !name.contains("cmp") {
                registers.write(to, None);
            }
            if !["load", "movk", "mul", "getpc"]
                .iter()
                .any(|keeps| name.starts_with(keeps))
            {
                registers.write("scc", None);
            }
            return Ok(());
        }
    };
    if saving.is_some() {
        right = exec;
    }
    // What meets `exec` is a lane mask.
    if [to, left, right].contains(&exec) {
        registers.holds(left)?;
        registers.holds(right)?;
    }
    let result = registers
        .read(left)
        .zip(registers.read(right))
        .map(|(a, b)| logic(a, b));
    if saving.is_some() {
        registers.copy(to, exec);
    }
    let to = saving.map_or(to, |_| exec);
    registers.write(to, result);
    registers.write("scc", registers.read(to).map(|value| mask(value != 0)));
    Ok(())
}

fn compare(instruction: &Instruction, registers: &mut Registers) -> Result<(), Open> {
    let opcode = &instruction.opcode;
    let (result, [left, right]) = match &instruction.operands[..] {
        [result, left, right, ..] => (Some(result), [left, right]),
        [left, right] => (None, [left, right]),
        _ => return Ok(()),
    };
    let width = if opcode.contains("_u64") {
        u64::MAX
    } else {
        u32::MAX.into()
    };
    let values = registers.read(left).zip(registers.read(right));
    let outcome = match values.map(|(a, b)| (a ^ b) & width == 0) {
        _ if !registers.holds("exec_lo")? => false,
        Some(equal) if opcode.contains("_eq_u") => equal,
        Some(equal) if opcode.contains("_ne_u") => !equal,
        _ => registers.holds(OUTCOME)?,
    };
    registers.write(OUTCOME, None);
    let exec = opcode.starts_with("v_cmpx").then_some("exec");
    for to in result.map(String::as_str).into_iter().chain(exec) {
        registers.write(to, Some(mask(outcome)));
    }
    Ok(())
}

fn vector(instruction: &Instruction, registers: &mut Registers) -> Result<(), Open> {
    let [to, left, right, condition] = [0, 1, 2, 3].map(|index| instruction.operand(index));
    match instruction
        .opcode
        .trim_end_matches("_e32")
        .trim_end_matches("_e64")
    {
        "v_mov_b32" | "v_mov_b64" => registers.copy(to, left),
        "v_cndmask_b32" => {
            let from = if registers.holds(condition)? {
                right
            } else {
                left
            };
            registers.copy(to, from);
        }
        name => {
            registers.write(to, None);
            // A carry is a second result, and so is that of the other half of a dual instruction.
            if name.contains("_co_") || name.contains("64_") {
                registers.write(left, None);
            }
            if let Some(join) = instruction.operands.iter().position(|word| word == "::") {
                registers.write(instruction.operand(join + 2), None);
            }
        }
    }
    Ok(())
}

fn memory<'a>(instruction: &Instruction, registers: &mut Registers) -> Effect<'a> {
    let (space, name) = instruction.opcode.split_once('_').unwrap_or_default();
    let stores = name.starts_with("store") || name.starts_with("write");
    if !stores {
        registers.write(instruction.operand(0), None);
    }
    match space {
        // These manage the caches.
        "global" if matches!(name, "inv" | "wb" | "wbinv") => Effect::Plain,
        "ds" => Effect::Shared {
            stores_word: matches!(name, "write_b32" | "store_b32"),
        },
        "flat" | "global" => Effect::Global {
            stores_wide: matches!(name, "store_dwordx2" | "store_b64"),
        },
        // The back end uses buffers only for the private stack.
        "scratch" | "buffer" if stores => Effect::Save,
        "scratch" | "buffer" if name.starts_with("load") => Effect::Restore,
        _ => Effect::Plain,
    }
}

fn mask(all: bool) -> u64 {
    if all { u64::MAX } else { 0 }
}

struct Registers<'a>(&'a mut Known);

impl Registers<'_> {
    fn read(&self, operand: &str) -> Option<u64> {
        if let Some(digits) = operand.strip_prefix("0x") {
            return u64::from_str_radix(digits, 16).ok();
        }
        if let Ok(number) = operand.parse::<i64>() {
            return Some(number.cast_unsigned());
        }
        let join = |high: u64, word: &String| Some(high << 32 | u64::from(*self.0.get(word)?));
        words(operand).iter().rev().try_fold(0, join)
    }

    /// Whether a lane mask or a condition is set.
    fn holds(&self, operand: &str) -> Result<bool, Open> {
        let value = self.read(operand).ok_or_else(|| Open(words(operand)))?;
        Ok(value != 0)
    }

    fn write(&mut self, operand: &str, mut value: Option<u64>) {
        for word in words(operand) {
            match value {
                Some(value) => self.0.insert(word, value as u32),
                None => self.0.remove(&word),
            };
            value = value.map(|value| value >> 32);
        }
    }

    fn copy(&mut self, to: &str, from: &str) {
        self.write(to, self.read(from));
    }
}

/// The 32-bit registers that an operand such as `s[4:5]` names, lowest first.
fn words(operand: &str) -> Vec<String> {
    let range = || {
        let (file, range) = operand.strip_suffix(']')?.split_once('[')?;
        let (first, last) = range.split_once(':')?;
        let numbers = first.parse::<u32>().ok()?..=last.parse().ok()?;
        Some(numbers.map(|number| format!("{file}{number}")).collect())
    };
    match operand {
        "exec" | "vcc" => vec![format!("{operand}_lo"), format!("{operand}_hi")],
        _ => range().unwrap_or_else(|| vec![operand.to_owned()]),
    }
}
