//! Measuring, shortening and wrapping text in the embedded font.

use std::sync::Once;

use plotters::style::{FontDesc, FontFamily, FontStyle, register_font};

use super::palette::{Color, INK, MUTED};

/// Also the `font-family` in SVG. Verdana has nearly the same widths.
const FAMILY: &str = "DejaVu Sans, Verdana, sans-serif";

/// plotters sizes a font by its line height, which in DejaVu Sans is this many ems.
pub(super) const LINE_HEIGHT: f64 = 1.164;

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

    /// This font for plotters, at `units_per_point` times its size.
    pub fn scaled(self, units_per_point: f64) -> FontDesc<'static> {
        static REGISTER: Once = Once::new();
        REGISTER.call_once(|| {
            let regular = register_font(FAMILY, FontStyle::Normal, dejavu::sans::regular());
            let bold = register_font(FAMILY, FontStyle::Bold, dejavu::sans::bold());
            assert!(regular.is_ok() && bold.is_ok(), "the embedded fonts are valid");
        });
        let style = if self.bold { FontStyle::Bold } else { FontStyle::Normal };
        FontDesc::new(FontFamily::Name(FAMILY), self.size * units_per_point, style)
    }

    /// The width of `text` in points.
    pub fn width(self, text: &str) -> f64 {
        // plotters measures in whole units, so measure large.
        const ZOOM: f64 = 32.0;
        let size = self.scaled(ZOOM * LINE_HEIGHT).box_size(text);
        size.map_or(0.0, |(width, _)| f64::from(width) / ZOOM)
    }

    /// The width of the widest of `texts`.
    pub fn widest<'a>(self, texts: impl IntoIterator<Item = &'a String>) -> f64 {
        texts.into_iter().map(|text| self.width(&one_line(text))).fold(0.0, f64::max)
    }

    /// `text` on one printable line, cut with an ellipsis if it is wider than `width`.
    pub fn fit(self, text: &str, width: f64) -> String {
        let line = one_line(text);
        if self.width(&line) <= width {
            return line;
        }
        // Long names tend to differ at the end, as in `NavigateThroughPoses(12)`.
        let tail_start = line.char_indices().rev().nth(4).map_or(0, |(at, _)| at);
        let tail = format!("…{}", &line[tail_start..]);
        let kept = self.fitting_prefix(&line[..tail_start], width - self.width(&tail));
        format!("{}{tail}", line[..kept].trim_end())
    }

    /// `text` broken at spaces into at most `max_lines` lines.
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
            let (line, tail) = rest.split_at(rest[..end].rfind(' ').unwrap_or(end));
            lines.push(line.to_owned());
            rest = tail.trim_start();
        }
        lines
    }

    /// The length in bytes of the longest start of `text` that fits in `width`.
    fn fitting_prefix(self, text: &str, width: f64) -> usize {
        let ends: Vec<usize> = text.char_indices().map(|(at, c)| at + c.len_utf8()).collect();
        let fitting = ends.partition_point(|&end| self.width(&text[..end]) <= width);
        fitting.checked_sub(1).map_or(0, |last| ends[last])
    }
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
