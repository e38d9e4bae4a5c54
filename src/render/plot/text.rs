//! Measuring, shortening and wrapping text in the embedded font.

use super::glyphs::{EM, set_line};
use super::palette::{Color, INK, MUTED};

/// No line is this long, so longer text need not be measured.
const MAX_LINE_CHARS: usize = 400;

/// A type size in points, with its weight and colour.
#[derive(Clone, Copy, Debug)]
pub(super) struct Font {
    pub size: f64,
    pub bold: bool,
    pub color: Color,
}

impl Font {
    pub const TITLE: Self = Self { size: 15.0, bold: true, color: INK };
    pub const LABEL: Self = Self { size: 12.5, bold: false, color: INK };
    pub const SMALL: Self = Self { size: 11.0, ..Self::LABEL };
    pub const CAPTION: Self = Self { color: MUTED, ..Self::SMALL };

    /// The width of `text` in points.
    pub fn width(self, text: &str) -> f64 {
        set_line(text, self.bold).last().map_or(0.0, |(_, [_, end])| end * self.size / EM)
    }

    /// The width of the widest of `texts`.
    pub fn widest<'a>(self, texts: impl IntoIterator<Item = &'a String>) -> f64 {
        texts.into_iter().map(|text| self.width(&one_line(text))).fold(0.0, f64::max)
    }

    /// `text` on one printable line, cut with an ellipsis if it is wider than `width`: between words, unless that loses most of it.
    pub fn fit(self, text: &str, width: f64) -> String {
        let line = one_line(text);
        if self.width(&line) <= width {
            return line;
        }
        // Long names tend to differ at the end, as in `NavigateThroughPoses(12)`.
        let last_word = line.rfind(' ').filter(|at| line.len() - at <= 10);
        let tail_start = last_word.or(line.char_indices().rev().nth(4).map(|(at, _)| at)).unwrap_or(0);
        let tail = format!("…{}", &line[tail_start..]);
        let kept = &line[..self.fitting_prefix(&line[..tail_start], width - self.width(&tail))];
        match kept.rfind(' ').filter(|at| 2 * at >= kept.len()) {
            Some(space) => format!("{}{tail}", &kept[..=space]),
            None => format!("{kept}{tail}"),
        }
    }

    /// `text` broken between words into at most `max_lines` lines. A word that is longer than a line is [cut](Self::fit).
    pub fn wrap(self, text: &str, width: f64, max_lines: usize) -> Vec<String> {
        let text: String = text.chars().take(MAX_LINE_CHARS * max_lines).map(printable).collect();
        let mut rest = text.trim();
        let mut lines = Vec::new();
        while !rest.is_empty() {
            let end = self.fitting_prefix(rest, width);
            if end == rest.len() || lines.len() + 1 >= max_lines {
                lines.push(self.fit(rest, width));
                break;
            }
            let (line, tail) = rest.split_at(line_break(rest, end));
            lines.push(self.fit(line.trim_end(), width));
            rest = tail.trim_start();
        }
        lines
    }

    /// The length in bytes of the longest start of `text` that fits in `width`.
    fn fitting_prefix(self, text: &str, width: f64) -> usize {
        let mut ends = text.char_indices().zip(set_line(text, self.bold));
        ends.find(|(_, (_, [_, end]))| end * self.size / EM > width).map_or(text.len(), |((at, _), _)| at)
    }
}

/// Where to break `text`, of which `fitting` bytes fit: at the last space that does, else after the last sign such as
/// `+` or `,`, else after the first word.
fn line_break(text: &str, fitting: usize) -> usize {
    // Chinese and Japanese have no spaces, and break after any character.
    let ends_word = |c: char| " ,;+*/|)".contains(c) || ('\u{2E80}'..'\u{A000}').contains(&c);
    let spaces = text.match_indices(' ').map(|(at, _)| at);
    let mut word_ends = text.match_indices(ends_word).map(|(at, sign)| at + sign.len());
    (spaces.take_while(|at| *at <= fitting).last())
        .or_else(|| word_ends.clone().take_while(|end| *end <= fitting).last())
        .unwrap_or_else(|| word_ends.next().unwrap_or(text.len()))
}

fn one_line(text: &str) -> String {
    text.chars().take(MAX_LINE_CHARS).map(printable).collect()
}

/// Replaces what XML forbids even when escaped.
fn printable(c: char) -> char {
    if c.is_whitespace() {
        ' '
    } else if c.is_control() || matches!(c, '\u{FFFE}' | '\u{FFFF}') {
        char::REPLACEMENT_CHARACTER
    } else {
        c
    }
}
