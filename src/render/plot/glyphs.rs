//! The embedded font: where its glyphs go on a line, and their outlines.

use std::sync::LazyLock;

use tiny_skia::{Path, PathBuilder};
use ttf_parser::{Face, GlyphId, OutlineBuilder};

/// The font's units in an em.
pub(super) const EM: f64 = 2048.0;

/// Regular and bold.
static FACES: LazyLock<[Face<'static>; 2]> = LazyLock::new(|| {
    [dejavu::sans::regular(), dejavu::sans::bold()].map(|file| Face::parse(file, 0).expect("the fonts are valid"))
});

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Glyph {
    pub bold: bool,
    /// 0 is the box that stands for a character which the font lacks.
    pub id: u16,
}

/// The glyph of each character, with where it begins and ends, in the font's units.
pub(super) fn set_line(text: &str, bold: bool) -> impl Iterator<Item = (Glyph, [f64; 2])> {
    let face = &FACES[usize::from(bold)];
    let kerning = face.tables().kern.and_then(|table| table.subtables.into_iter().next());
    let (mut pen, mut before) = (0.0, GlyphId(0));
    text.chars().map(move |c| {
        let found = face.glyph_index(c);
        let id = found.unwrap_or_default();
        let start = pen + kerning.as_ref().and_then(|pairs| pairs.glyphs_kerning(before, id)).map_or(0.0, f64::from);
        // What the font lacks is mostly Chinese, Japanese and Korean, whose characters are square.
        (pen, before) = (start + found.and_then(|id| face.glyph_hor_advance(id)).map_or(EM, f64::from), id);
        (Glyph { bold, id: id.0 }, [start, pen])
    })
}

/// Whether [`set_line`] does `text` justice: the font has it all, and its script neither joins nor runs leftwards.
pub(super) fn can_set(text: &str) -> bool {
    text.chars().all(|c| !('\u{590}'..'\u{10A0}').contains(&c) && FACES[0].glyph_index(c).is_some())
}

impl Glyph {
    /// In the font's units, with y upwards from the baseline. A space has none.
    pub fn outline(self) -> Option<Path> {
        let mut pen = GlyphPen(PathBuilder::new());
        FACES[usize::from(self.bold)].outline_glyph(GlyphId(self.id), &mut pen)?;
        pen.0.finish()
    }
}

struct GlyphPen(PathBuilder);

impl OutlineBuilder for GlyphPen {
    fn move_to(&mut self, x: f32, y: f32) {
        self.0.move_to(x, y);
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.0.line_to(x, y);
    }

    fn quad_to(&mut self, x1: f32, y1: f32, x: f32, y: f32) {
        self.0.quad_to(x1, y1, x, y);
    }

    fn curve_to(&mut self, x1: f32, y1: f32, x2: f32, y2: f32, x: f32, y: f32) {
        self.0.cubic_to(x1, y1, x2, y2, x, y);
    }

    fn close(&mut self) {
        self.0.close();
    }
}
