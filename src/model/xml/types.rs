//! The types that BehaviorTree.CPP gives the values on a blackboard, and how it reads numbers from text.

use super::{PortKind, Version, truth};
use crate::expr::comma::DECIMAL_POINT;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// There is no value.
    Unset,
    Integer,
    /// Any result of an operator, and a script's `true` and `false` too.
    Real,
    /// The application's `bool`.
    Boolean,
    /// A string that stands for one of the model's constants.
    Word,
    /// A string that spells a number or a boolean, which is what the model holds.
    Spelled(String),
    /// The application's, or a typed port's: whatever makes its uses legal.
    Unknown,
}

impl Type {
    pub fn of_text(text: &str) -> Self {
        if truth(text).is_some() || number(text).is_some() { Self::Spelled(text.to_owned()) } else { Self::Word }
    }

    /// Of a number in a script.
    pub fn of_digits(digits: &str) -> Self {
        if digits.bytes().all(|byte| byte.is_ascii_digit()) { Self::Integer } else { Self::Real }
    }

    /// Of a literal that a SubTree passes. Version 4.10 makes a number of one that is nothing else.
    pub fn of_argument(text: &str, version: Version) -> Self {
        match version == Version::V4 && number(text).is_some() && !text.contains([' ', '+']) {
            true => Self::of_digits(text.trim_start_matches('-')),
            false => Self::of_text(text),
        }
    }

    pub fn is_text(&self) -> bool {
        matches!(self, Self::Word | Self::Spelled(_))
    }

    pub fn spells_boolean(&self) -> bool {
        matches!(self, Self::Spelled(text) if truth(text).is_some())
    }

    /// The type of an entry of this type once it has been given a `value`. An entry keeps the type of its first
    /// number. If a `port` names it, a string is converted to that port's type; if none does, SetBlackboard empties it.
    pub fn after(&self, value: &Self, by: Writer, port: Option<PortKind>) -> Self {
        match (self, port) {
            (Self::Boolean | Self::Unknown, _) => self.clone(),
            (Self::Integer | Self::Real, _) if !value.is_text() => self.clone(),
            (Self::Integer | Self::Real, None) if by == Writer::SetBlackboard => Self::Unset,
            (Self::Integer | Self::Real, None) => Self::Real,
            (_, Some(kind)) if value.is_text() && kind != PortKind::Text => Self::Unknown,
            _ => value.clone(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Writer {
    /// `:=`, or an output port.
    Creates,
    /// `=`, `+=` and their kin, which need the entry to exist.
    Updates,
    SetBlackboard,
}

pub fn number(text: &str) -> Option<f64> {
    text.trim().parse().ok().filter(|value: &f64| value.is_finite())
}

/// What an integer port makes of a text: its leading digits. Only version 3 passes over spaces and a plus.
pub fn leading_integer(text: &str, version: Version) -> Option<&str> {
    let text = if version == Version::V3 { text.trim_start().trim_start_matches('+') } else { text };
    let sign = usize::from(text.starts_with('-'));
    let digits = text[sign..].bytes().take_while(u8::is_ascii_digit).count();
    (digits > 0).then(|| &text[..sign + digits])
}

/// How to mend a text that is meant as a number, or as numbers between semicolons, and is none.
pub fn advice_for_number(text: &str) -> Option<&'static str> {
    const DASHES: [char; 3] = ['−', '–', '—'];
    let are_numbers = |text: &str| text.split(';').all(|item| number(item).is_some());
    let plain = text.replace(DASHES, "-").replace(',', ".");
    let before_unit = plain.trim_end_matches(|c: char| c.is_alphabetic() || "°%/²".contains(c));
    Some(match () {
        () if are_numbers(text) => return None,
        () if are_numbers(&plain) && text.contains(',') => DECIMAL_POINT,
        () if are_numbers(&plain) => "write the minus sign as `-`",
        () if are_numbers(before_unit) => "write the number without a unit",
        () if are_numbers(&plain.replace(|c: char| c.is_whitespace() || "._'".contains(c), "")) => {
            "write a number with nothing between its digits but one point, and part the numbers of a vector by `;`"
        }
        () => return None,
    })
}
