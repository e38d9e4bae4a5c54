//! Files to be written.

use super::Figure;

/// A file that a result can be saved as.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct OutputFile {
    /// The file's name, with no folder.
    pub name: String,
    /// Its contents.
    pub bytes: Vec<u8>,
}

impl OutputFile {
    pub(crate) fn new(stem: &str, extension: &str, bytes: impl Into<Vec<u8>>) -> Self {
        Self { name: Self::name_of(stem, extension), bytes: bytes.into() }
    }

    /// Characters of a user's name that a file name cannot hold are written as `%XX`, so names stay distinct.
    pub(super) fn name_of(stem: &str, extension: &str) -> String {
        let escape = |c: char| {
            if c.is_control() || r#"/\:*?"<>|%"#.contains(c) { format!("%{:02X}", u32::from(c)) } else { c.to_string() }
        };
        format!("{}.{extension}", stem.chars().map(escape).collect::<String>())
    }

    /// The figure as PNG and as SVG.
    pub(crate) fn pictures(stem: &str, figure: &Figure) -> Vec<Self> {
        vec![Self::new(stem, "png", figure.to_png()), Self::new(stem, "svg", figure.to_svg())]
    }

    /// A table. A spreadsheet would run text that starts like a formula, so such text gets a leading `'`.
    pub(crate) fn csv(stem: &str, rows: impl IntoIterator<Item = Vec<String>>) -> Self {
        let is_formula =
            |cell: &str| cell.starts_with(['=', '+', '-', '@', '\t', '\r']) && cell.parse::<f64>().is_err();
        let mut writer = csv::Writer::from_writer(Vec::new());
        for row in rows {
            let cells = row.into_iter().map(|cell| if is_formula(&cell) { format!("'{cell}") } else { cell });
            writer.write_record(cells).expect("rows of one length can be written to memory");
        }
        Self::new(stem, "csv", writer.into_inner().expect("memory can be flushed"))
    }
}
