//! What NVIDIA's instructions do, as far as the search for a path cares. It follows the predicates.

use super::listing::Instruction;
use super::walk::{Effect, Isa, Known, Open};

pub const ISA: Isa = Isa {
    // `pmevent 1` and `pmevent 2` become masks.
    begins_probe: |instruction| instruction.opcode == "PMTRIG" && instruction.operand(0) == "0x2",
    true_at_start: &[],
    step,
};

fn step<'a>(instruction: &'a Instruction, known: &mut Known) -> Result<Effect<'a>, Open> {
    if let Some(guard) = &instruction.guard
        && !holds(guard, known)?
    {
        return Ok(Effect::Plain);
    }
    let mut parts = instruction.opcode.split('.');
    let (name, modifiers) = (parts.next().unwrap_or(""), Vec::from_iter(parts));
    let has = |modifier| modifiers.contains(&modifier);
    if name == "BRA" {
        let condition = instruction.operand(0);
        // The lanes are together, so a branch on their having diverged is never taken.
        let taken = !has("DIV") && (!is_predicate(condition) || holds(condition, known)?);
        return Ok(match instruction.operands.last().filter(|_| taken) {
            Some(label) => Effect::Jump(label),
            None => Effect::Plain,
        });
    }
    write_predicates(name, instruction, known)?;
    let is_word = !["U8", "S8", "U16", "S16", "64", "128"].into_iter().any(has);
    Ok(match name {
        "NOP" => Effect::Wait,
        "LDS" | "STS" | "ATOMS" => Effect::Shared {
            stores_word: name == "STS" && is_word,
        },
        "ST" | "STG" => Effect::Global {
            stores_wide: has("64"),
        },
        "LD" | "LDG" | "ATOM" | "ATOMG" | "RED" | "REDG" => Effect::Global { stores_wide: false },
        "STL" => Effect::Save,
        "LDL" => Effect::Restore,
        "RET" => Effect::Return,
        "PMTRIG" => Effect::EndOfProbe,
        "CALL" | "BRX" | "JMP" | "JMX" | "BPT" | "EXIT" => Effect::Leave,
        _ => Effect::Plain,
    })
}

fn write_predicates(name: &str, instruction: &Instruction, known: &mut Known) -> Result<(), Open> {
    let table = match name {
        "PLOP3" | "UPLOP3" => instruction.operand(5).strip_prefix("0x"),
        _ => None,
    };
    let mut result = None;
    if let Some(table) = table.and_then(|digits| u8::from_str_radix(digits, 16).ok())
        && (2..5).all(|index| is_predicate(instruction.operand(index)))
    {
        let mut row = 0;
        for index in 2..5 {
            row = 2 * row + u8::from(holds(instruction.operand(index), known)?);
        }
        result = Some(if table >> row & 1 == 1 { u32::MAX } else { 0 });
    }
    // Results come first, and an addition may have two carries.
    let results = if name.ends_with("IADD3") { 3 } else { 2 };
    for operand in instruction.operands.iter().take(results) {
        known.remove(operand);
    }
    if name == "R2P" {
        known.clear();
    }
    known.extend(result.map(|value| (instruction.operand(0).to_owned(), value)));
    Ok(())
}

fn is_predicate(operand: &str) -> bool {
    operand.trim_start_matches(['!', 'U']).starts_with('P')
}

fn holds(predicate: &str, known: &Known) -> Result<bool, Open> {
    match predicate.strip_prefix('!') {
        Some(opposite) => Ok(!holds(opposite, known)?),
        None if predicate.ends_with("PT") => Ok(true),
        None => match known.get(predicate) {
            Some(&value) => Ok(value != 0),
            None => Err(Open(vec![predicate.to_owned()])),
        },
    }
}
