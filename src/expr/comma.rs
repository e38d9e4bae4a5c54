//! A decimal comma in a list, where `0,5` reads as two items.

use std::ops::Range;

use super::lexer::continues_name;
use crate::error::{Place, Result};

/// The hint for a decimal comma.
pub const DECIMAL_POINT: &str = "write decimals with a point, as in 0.5";

/// The first two whole numbers that only a comma parts, unless they are in a longer run such as `1,2,3`.
pub fn find(text: &str, items: &[Range<usize>]) -> Option<Range<usize>> {
    let is_bare = |gap: usize| separator(text, items, gap) == Some(",");
    let is_alone = |gap: usize| !is_bare(gap + 1) && !gap.checked_sub(1).is_some_and(is_bare);
    let (is_digit, is_in_word) = (|c: char| c.is_ascii_digit(), |c: char| c == '.' || continues_name(c));
    (0..items.len()).filter(|gap| is_bare(*gap) && is_alone(*gap)).find_map(|gap| {
        let comma = items[gap].end;
        let (before, after) =
            (text[..comma].trim_end_matches(is_digit), text[comma + 1..].trim_start_matches(is_digit));
        let number = before.len()..text.len() - after.len();
        let has_digits = number.start < comma && comma + 1 < number.end;
        (has_digits && !before.ends_with(is_in_word) && !after.starts_with('.')).then_some(number)
    })
}

/// In a list of any length nothing else would catch it, so `0,5` is refused where the other commas have a space.
pub fn refuse(text: &str, items: &[Range<usize>], place: impl Fn(Range<usize>) -> Place) -> Result<()> {
    let is_spaced = || (0..items.len()).any(|gap| separator(text, items, gap) == Some(", "));
    let Some(number) = find(text, items).filter(|_| is_spaced()) else { return Ok(()) };
    let written = &text[number.clone()];
    let hint = format!("write `{}` with a point, or `{}`", written.replace(',', "."), written.replace(',', ", "));
    Err(place(number).error(format!("`{written}` could be one number or two")).hint(hint))
}

/// What stands between the item at `gap` and the next.
fn separator<'a>(text: &'a str, items: &[Range<usize>], gap: usize) -> Option<&'a str> {
    text.get(items.get(gap)?.end..items.get(gap + 1)?.start)
}
