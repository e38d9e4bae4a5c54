//! Splits a formula into tokens.

use std::ops::Range;

use super::Formula;
use crate::error::Result;
use crate::limits;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Token {
    Number,
    Name,
    /// Any text between single or double quotes.
    Quoted,
    /// An operator or bracket, in its plain spelling.
    Symbol(&'static str),
    End,
}

/// Spellings and their plain forms. A spelling comes before any that is a prefix of it.
#[rustfmt::skip]
const SYMBOLS: &[(&str, &str)] = &[
    ("**", "^"), ("&&", "and"), ("||", "or"), ("<=", "<="), (">=", ">="), ("==", "=="), ("!=", "!="),
    ("!", "not"), ("<", "<"), (">", ">"), ("+", "+"), ("-", "-"), ("*", "*"), ("/", "/"), ("^", "^"),
    ("(", "("), (")", ")"), (",", ","), ("[", "["), ("]", "]"), ("@", "@"),
    ("≤", "<="), ("≥", ">="), ("≠", "!="), ("−", "-"), ("×", "*"), ("·", "*"), ("⋅", "*"), ("÷", "/"),
];

pub const KEYWORDS: [&str; 3] = ["and", "or", "not"];
const SUPERSCRIPTS: &str = "⁰¹²³⁴⁵⁶⁷⁸⁹";

fn starts_name(c: char) -> bool {
    c == '_' || c.is_alphabetic()
}

pub fn continues_name(c: char) -> bool {
    let combining_accent = ('\u{300}'..='\u{36f}').contains(&c);
    // `x²` is a power, not a name.
    starts_name(c) || combining_accent || (c.is_numeric() && !SUPERSCRIPTS.contains(c))
}

/// Whether `text` can be written in a formula as one name.
pub fn is_name(text: &str) -> bool {
    text.starts_with(starts_name) && text.chars().all(continues_name) && !KEYWORDS.contains(&text)
}

/// The length of the number at the start of `text`.
fn number_length(text: &str) -> usize {
    let digits_from = |at: usize| at + text[at..].bytes().take_while(u8::is_ascii_digit).count();
    let mut end = digits_from(0);
    if text[end..].starts_with('.') {
        end = digits_from(end + 1);
    }
    if text[end..].starts_with(['e', 'E']) {
        let exponent = end + 1 + usize::from(text[end + 1..].starts_with(['+', '-']));
        if digits_from(exponent) > exponent {
            end = digits_from(exponent);
        }
    }
    end
}

fn advice(c: char) -> Option<&'static str> {
    Some(match c {
        '=' => "write `==` to compare, and `<=` or `>=` with the `=` last",
        '&' | '∧' => "write `and`",
        '|' | '∨' => "write `or`, or `abs(…)` for a magnitude",
        '%' => "write `mod(a, b)`",
        '?' | ':' => "write `if(condition, a, b)`",
        '~' | '¬' => "write `not`, or `!=` for unequal",
        '√' => "write `sqrt(…)`",
        '°' => "angles are in radians: write `30 * pi / 180`",
        ';' => "a comma parts the arguments, and decimals take a point; a matrix is [[1, 2], [3, 4]]",
        '.' => {
            "a name has no dot: write `sin` for `math.sin`, `transpose(A)` for `A.T`, and a tree file as { xml = \"tree.xml\" }"
        }
        '#' => "a comment goes after the closing quote",
        '\u{200b}' | '\u{feff}' | '\u{ad}' => "this character is invisible: type the text again",
        _ if SUPERSCRIPTS.contains(c) => "write a power as `x^2`",
        '{' | '}' => "round brackets group, and square ones make a vector",
        '–' | '—' | '‐' | '‑' => "this is a dash; write the minus sign `-`",
        '"' | '\'' | '“' | '”' | '‘' | '’' => {
            "an expression holds no quotes, except straight ones round a node's name"
        }
        _ => return None,
    })
}

pub fn tokens(formula: &Formula) -> Result<Vec<(Token, Range<usize>)>> {
    let text = formula.text();
    let mut tokens = Vec::new();
    let mut rest = text.trim_start();
    while let Some(first) = rest.chars().next() {
        let at = text.len() - rest.len();
        if tokens.len() == limits::TOKENS {
            let message = format!("this has more than {} names, numbers and signs, which is the limit", limits::TOKENS);
            return Err(formula.part(at..at + 1).error(message));
        }
        let starts_number = rest.strip_prefix('.').unwrap_or(rest).starts_with(|c: char| c.is_ascii_digit());
        let (token, length) = if starts_number {
            (Token::Number, number_length(rest))
        } else if starts_name(first) {
            let length = rest.find(|c| !continues_name(c)).unwrap_or(rest.len());
            let keyword = KEYWORDS.into_iter().find(|keyword| *keyword == &rest[..length]);
            (keyword.map_or(Token::Name, Token::Symbol), length)
        } else if let Some(length) = ['\'', '"'].contains(&first).then(|| rest[1..].find(first)).flatten() {
            (Token::Quoted, length + 2)
        } else if let Some((spelling, plain)) = SYMBOLS.iter().find(|(spelling, _)| rest.starts_with(spelling)) {
            (Token::Symbol(plain), spelling.len())
        } else {
            let error = formula.part(at..at + first.len_utf8()).error(format!("unexpected character {first:?}"));
            return Err(error.hint_if(advice(first)));
        };
        tokens.push((token, at..at + length));
        rest = rest[length..].trim_start();
    }
    tokens.push((Token::End, text.len()..text.len()));
    Ok(tokens)
}
