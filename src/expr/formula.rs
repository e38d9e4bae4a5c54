//! Text from the user, with the place that it came from.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use crate::error::{Error, Place, Source};

/// An expression in the model language, made from a string, a number or a boolean.
///
/// A float stands for the shortest decimal that reads back as it, so `0.1` means one tenth.
#[derive(Clone, Debug)]
pub struct Formula {
    text: Arc<str>,
    place: Place,
    /// Where the text begins in the source, unless escapes hide it.
    start: Option<usize>,
}

impl Formula {
    pub(crate) fn located(text: &str, place: Place) -> Self {
        let start = place.source.text[place.range.clone()].find(text).map(|offset| place.range.start + offset);
        Self { text: text.into(), place, start }
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    pub(crate) fn place(&self) -> &Place {
        &self.place
    }

    /// The place of part of the text. Where escapes hide the part, that of the whole.
    pub(crate) fn part(&self, part: Range<usize>) -> Place {
        match self.start {
            Some(start) => Place::new(&self.place.source, start + part.start..start + part.end),
            None => self.place.clone(),
        }
    }

    pub(crate) fn error(&self, message: impl Into<String>) -> Error {
        self.place.error(message)
    }
}

impl fmt::Display for Formula {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl From<&str> for Formula {
    fn from(text: &str) -> Self {
        let source = Arc::new(Source { file: None, text: text.to_owned() });
        Self::located(text, Place::new(&source, 0..text.len()))
    }
}

impl From<String> for Formula {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl From<&String> for Formula {
    fn from(text: &String) -> Self {
        text.as_str().into()
    }
}

macro_rules! formula_from_value {
    ($($kind:ty),*) => {$(
        impl From<$kind> for Formula {
            fn from(value: $kind) -> Self {
                format!("{value:?}").into()
            }
        }
    )*};
}
formula_from_value!(f64, i32, i64, u32, usize, bool);
