//! Edits to a text, a token or a line at a time.

use fastrand::Rng;

use super::grammar::{condition, notation, number, pick, quantity};

const STRANGERS: &str = "( ) [ ] { } , . = \" ' \\ < > / & ; : - # \n \r \t \0 é θ ≤ − “ ² 🤖 \u{a0} \u{301} \u{202e} \u{feff} \
                         \\u0000 \\n ''' \"\" [] {} null true nan inf 1979-05-27 &#0; &#xFFFFFFFF; <!-- ]]> a:b xmlns";

/// Words, numbers and single other characters.
fn tokens(text: &str) -> Vec<String> {
    let characters: Vec<char> = text.chars().collect();
    let in_word = |c: &char| c.is_alphanumeric() || *c == '_';
    let joins = |a: &char, b: &char| {
        (in_word(a) && in_word(b)) || (a.is_ascii_digit() && *b == '.') || (*a == '.' && b.is_ascii_digit())
    };
    characters.chunk_by(joins).map(String::from_iter).collect()
}

fn replace_one(tokens: &mut [String], rng: &mut Rng, is_fit: fn(char) -> bool, new: String) {
    if let Some(token) = rng.choice(tokens.iter_mut().filter(|token| token.starts_with(is_fit)).collect::<Vec<_>>()) {
        *token = new;
    }
}

/// One edit that knows no language.
pub fn any_text(text: &str, rng: &mut Rng) -> String {
    let by_line = rng.u8(..4) == 0;
    let mut parts = if by_line { text.split_inclusive('\n').map(str::to_owned).collect() } else { tokens(text) };
    parts.push(String::new());
    let (at, other) = (rng.usize(..parts.len()), rng.usize(..parts.len()));
    match rng.u8(..if by_line { 4 } else { 16 }) {
        0 | 1 => parts[at].clear(),
        2 => parts.swap(at, other),
        3 => parts.insert(at, parts[other].clone()),
        4 => parts[at] = parts[at].repeat(rng.choice([2, 255, 3000]).unwrap()),
        5 => parts.truncate(at),
        6 | 7 => parts[at] += pick(rng, STRANGERS),
        8..11 => {
            let words: Vec<&String> = parts.iter().filter(|part| part.starts_with(char::is_alphabetic)).collect();
            let word = rng.choice(words).cloned().unwrap_or_default();
            replace_one(&mut parts, rng, char::is_alphabetic, word);
        }
        _ => {
            let new = number(rng).to_owned();
            replace_one(&mut parts, rng, |c| c.is_ascii_digit(), new);
        }
    }
    parts.concat()
}

/// Gives one key of a model file a new formula of the type that it takes.
pub fn formula(text: &str, rng: &mut Rng) -> String {
    let rewritten = |line: &str, rng: &mut Rng| {
        let (key, value) = line.split_once(" = \"")?;
        let formula = match key {
            "name" | "description" | "integrator" | "tree" | "during" => return None,
            _ if value.starts_with(char::is_uppercase) => notation(rng, 3),
            _ if key.contains('.') || key == "twice" => quantity(rng, 3),
            _ => condition(rng, 2),
        };
        Some(format!("{key} = \"{}\"", if rng.u8(..8) == 0 { any_text(&formula, rng) } else { formula }))
    };
    let mut lines: Vec<String> = text.lines().map(str::to_owned).collect();
    let edits: Vec<_> = lines.iter().enumerate().filter_map(|(at, line)| Some((at, rewritten(line, rng)?))).collect();
    if let Some((at, line)) = rng.choice(edits) {
        lines[at] = line;
    }
    lines.join("\n")
}

/// A few edits that know no format. Most keep the length, so that those after them stay in step.
pub fn any_bytes(mut bytes: Vec<u8>, rng: &mut Rng) -> Vec<u8> {
    for _ in 0..rng.usize(1..4) {
        let (Some(at), Some(other)) = (rng.choice(0..bytes.len()), rng.choice(0..bytes.len())) else { break };
        let end = bytes.len().min(at + rng.usize(1..10));
        match rng.u8(..12) {
            0 => bytes.truncate(at),
            1 => drop(bytes.drain(at..end)),
            2 => drop(bytes.splice(other..other, bytes[at..end].to_vec())),
            3 | 4 => bytes[at..end].fill(rng.choice([0, 0x7f, 0x80, 0xff]).unwrap()),
            5 | 6 => bytes[at] = rng.u8(..),
            7 | 8 => bytes[at] = bytes[at].wrapping_add_signed(rng.i8(-2..3)),
            _ => bytes[at] ^= 1 << rng.u8(..8),
        }
    }
    bytes
}
