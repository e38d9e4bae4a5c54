//! Shares registers between temporaries, so that a tick's data stays in the fastest cache.

use super::tape::{Jump, Op, Reg, Tape, TapeBlock};

/// Renumbers the registers from `first_temporary` on. Blocks run in order, and nothing is carried
/// round a loop, so a temporary is free after its last use on the tape.
pub fn allocate(tape: &mut Tape, first_temporary: Reg) {
    let mut last_use = vec![0; tape.registers];
    each_use(tape, |time, register, _| last_use[*register] = time);

    let mut assigned: Vec<Option<Reg>> =
        (0..tape.registers).map(|register| (register < first_temporary).then_some(register)).collect();
    let mut count = first_temporary;
    // A sine and its cosine sit side by side and are kept for the whole tick.
    for op in &tape.ops {
        if let Op::SinCos { results, .. } = *op
            && assigned[results].is_none()
        {
            (assigned[results], assigned[results + 1]) = (Some(count), Some(count + 1));
            count += 2;
        }
    }
    let first_shared = count;

    let mut free = Vec::new();
    each_use(tape, |time, register, is_result| {
        let physical = *assigned[*register].get_or_insert_with(|| {
            debug_assert!(is_result, "a temporary is filled before it is read");
            free.pop().unwrap_or_else(|| {
                count += 1;
                count - 1
            })
        });
        if physical >= first_shared && last_use[*register] == time {
            free.push(physical);
        }
        *register = physical;
    });
    tape.registers = count;
}

/// Visits every mention of a register in tape order, an operation's operands before its result.
fn each_use(tape: &mut Tape, mut visit: impl FnMut(usize, &mut Reg, bool)) {
    let mut time = 0;
    let mut next = |register: &mut Reg, is_result| {
        time += 1;
        visit(time, register, is_result);
    };
    for TapeBlock { ops, jump, .. } in &mut tape.blocks {
        for op in &mut tape.ops[ops.clone()] {
            let (operands, result) = op.registers();
            operands.into_iter().for_each(|register| next(register, false));
            result.into_iter().for_each(|register| next(register, true));
        }
        if let Jump::Ladder(value, _) = jump {
            next(value, false);
        }
    }
}
