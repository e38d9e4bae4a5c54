//! Text from the user, with the place that it came from.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use nalgebra::{Dim, RawStorage};

use super::decimal::Decimal;
use super::tensor::Tensor;
use crate::error::{Error, Place, Source};
use crate::limits;

/// An expression in the model language, made from a string, a number, a boolean or an array of floats.
///
/// A float stands for the shortest decimal that reads back as it, so `0.1` means one tenth.
/// An array is a nalgebra vector or matrix, an ndarray, a slice, or a Rust array of one or two axes.
#[derive(Clone, Debug)]
pub struct Formula {
    text: Arc<str>,
    place: Place,
    /// Where the text begins in the source, unless escapes hide it.
    start: Option<usize>,
    /// The numbers of an array. The text then only describes them.
    data: Option<Arc<Tensor>>,
}

impl Formula {
    pub(crate) fn located(text: &str, place: Place) -> Self {
        let start = place.source.text[place.range.clone()].find(text).map(|offset| place.range.start + offset);
        Self { text: text.into(), place, start, data: None }
    }

    /// The list of `items`. Each keeps its distance from the start of `place`, so that errors find it there.
    pub(crate) fn list(items: &[Self], place: Place) -> Self {
        let mut text = "[".to_owned();
        for (at, item) in items.iter().enumerate() {
            text += if at > 0 { "," } else { "" };
            let offset = item.start.unwrap_or(item.place.range.start).saturating_sub(place.range.start);
            text += &" ".repeat(offset.saturating_sub(text.len()));
            text += item.text();
        }
        Self { text: (text + "]").into(), start: Some(place.range.start), place, data: None }
    }

    pub(crate) fn of_data(data: Tensor, place: Option<&Place>) -> Self {
        fn written(shape: &[usize], values: &[f64]) -> String {
            let Some((length, inner)) = shape.split_first() else { return format!("{:?}", values[0]) };
            let items: Vec<String> = values.chunks(values.len() / length).map(|item| written(inner, item)).collect();
            format!("[{}]", items.join(", "))
        }
        let is_short = (1..=limits::LISTED_ELEMENTS).contains(&data.len());
        let plain = Self::from(if is_short { written(data.shape(), data.data()) } else { data.describe() });
        Self { text: plain.text, place: place.cloned().unwrap_or(plain.place), start: None, data: Some(Arc::new(data)) }
    }

    pub(crate) fn data(&self) -> Option<&Tensor> {
        self.data.as_deref()
    }

    /// The float that `text` is the shortest decimal of, if there is one.
    pub(crate) fn float_of(text: &str) -> Option<f64> {
        // Up to 15 digits survive the way through a float, unless an exponent makes it subnormal.
        if text.len() <= 15 && !text.contains(char::is_alphabetic) {
            return text.parse().ok();
        }
        let (value, decimal) = (text.parse().ok()?, Decimal::parse(text.trim_start_matches(['+', '-']))?);
        (decimal == Decimal::shortest(value)).then_some(value)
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
        let source = Source::new(None, text.to_owned());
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

impl From<&[f64]> for Formula {
    fn from(vector: &[f64]) -> Self {
        Self::of_data(Tensor::decimals(&[vector.len()], vector.to_vec()), None)
    }
}

impl From<Vec<f64>> for Formula {
    fn from(vector: Vec<f64>) -> Self {
        vector.as_slice().into()
    }
}

impl<const N: usize> From<[f64; N]> for Formula {
    fn from(vector: [f64; N]) -> Self {
        vector.as_slice().into()
    }
}

impl<const R: usize, const C: usize> From<[[f64; C]; R]> for Formula {
    fn from(rows: [[f64; C]; R]) -> Self {
        Self::of_data(Tensor::decimals(&[R, C], rows.concat()), None)
    }
}

/// A type that has one column is a vector. Any other is a matrix, even if it has one column or one row.
impl<R: Dim, C: Dim, S: RawStorage<f64, R, C>> From<&nalgebra::Matrix<f64, R, C, S>> for Formula {
    fn from(matrix: &nalgebra::Matrix<f64, R, C, S>) -> Self {
        let (rows, columns) = matrix.shape();
        let values = (0..rows * columns).map(|at| matrix[(at / columns, at % columns)]).collect();
        let axes = if C::try_to_usize() == Some(1) { 1 } else { 2 };
        Self::of_data(Tensor::decimals(&[rows, columns][..axes], values), None)
    }
}

impl<R: Dim, C: Dim, S: RawStorage<f64, R, C>> From<nalgebra::Matrix<f64, R, C, S>> for Formula {
    fn from(matrix: nalgebra::Matrix<f64, R, C, S>) -> Self {
        (&matrix).into()
    }
}

impl<D: ndarray::Dimension> From<&ndarray::Array<f64, D>> for Formula {
    fn from(array: &ndarray::Array<f64, D>) -> Self {
        Self::of_data(Tensor::decimals(array.shape(), array.iter().copied().collect()), None)
    }
}

impl<D: ndarray::Dimension> From<ndarray::Array<f64, D>> for Formula {
    fn from(array: ndarray::Array<f64, D>) -> Self {
        (&array).into()
    }
}
