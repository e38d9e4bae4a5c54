//! NumPy's `.npy` and `.npz` files.

use std::io::{Cursor, Read};

use flate2::read::DeflateDecoder;
use ndarray_npy::npy::header::Header;
use zip::{CompressionMethod, ZipArchive};

use super::binary::Encoding;
use super::spend;
use crate::error::{Error, Result};
use crate::expr::tensor::{self, Tensor};
use crate::limits;

/// NumPy's own limit.
const LONGEST_HEADER: usize = 10_000;
const MOST_ARRAYS: usize = 1000;

fn damaged(error: impl std::fmt::Display) -> Error {
    Error::new(format!("it is damaged, or not a NumPy file: {}", error.to_string().lines().next().unwrap_or("")))
}

pub fn array(mut bytes: &[u8], numbers: &mut usize) -> Result<Tensor> {
    let not_numbers = || {
        Error::new("it does not hold plain real numbers").hint("save an array of floats or integers of up to 64 bits")
    };
    // The header's parser has no limits of its own, and takes very long over nested brackets.
    let (length, rest) = match bytes {
        [0x93, _, _, _, _, _, 1, _, low, high, rest @ ..]
        | [0x93, _, _, _, _, _, 2 | 3, _, low, high, 0, 0, rest @ ..] => {
            (usize::from(u16::from_le_bytes([*low, *high])), rest)
        }
        [b'P', b'K', ..] => return Err(Error::new("it is an archive, as `np.savez` writes").hint("name it .npz")),
        _ => return Err(damaged("it has no header")),
    };
    let header =
        rest.get(..length).filter(|_| length <= LONGEST_HEADER).ok_or_else(|| damaged("its header is cut off"))?;
    if header.iter().filter(|byte| b"([{".contains(byte)).count() > 2 {
        return Err(not_numbers());
    }
    let Header { type_descriptor, layout, shape } = Header::from_reader(&mut bytes).map_err(damaged)?;
    let (order, encoding) = match type_descriptor.as_string().map_or(&[][..], |text| text.as_bytes()) {
        [order, b'f', size @ (b'2' | b'4' | b'8')] => (order, Encoding::Float((size - b'0').into())),
        [order, b'i', size @ (b'1' | b'2' | b'4' | b'8')] => (order, Encoding::Signed((size - b'0').into())),
        [order, b'u' | b'b', size @ (b'1' | b'2' | b'4' | b'8')] => (order, Encoding::Unsigned((size - b'0').into())),
        _ => return Err(not_numbers()),
    };
    let count = tensor::count(&shape)?;
    spend(numbers, count)?;
    let stored = Tensor::exact(&shape, encoding.decode(bytes, count, *order == b'>')?);
    if !layout.is_fortran() {
        return Ok(stored);
    }
    let strides: Vec<usize> = (0..shape.len()).map(|axis| shape[..axis].iter().product()).collect();
    Ok(stored.gather(&shape, &tensor::positions(&shape, &strides, 0)))
}

/// The arrays in the order in which they were saved, or the `wanted` one alone, since the rest need not be numbers.
pub fn archive(bytes: &[u8], wanted: Option<&str>, numbers: &mut usize) -> Result<Vec<(String, Tensor)>> {
    if bytes.starts_with(b"\x93NUMPY") {
        return Err(Error::new("it is one array, as `np.save` writes").hint("name it .npy"));
    }
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
    let count = archive.len();
    if count > MOST_ARRAYS {
        return Err(Error::new(format!("it has more than {MOST_ARRAYS} arrays, which is the limit")));
    }
    let only = wanted.and_then(|name| archive.index_for_name(&format!("{name}.npy")));
    let member = |index: usize| {
        let file = archive.by_index_raw(index).map_err(damaged)?;
        let name = String::from_utf8_lossy(file.name_raw()).trim_end_matches(".npy").to_owned();
        let (size, checksum) = (file.size(), file.crc32());
        if size > limits::DATA_BYTES {
            return Err(Error::new(format!(
                "`{name}` is larger than {} MiB, which is the limit",
                limits::DATA_BYTES >> 20
            )));
        }
        let is_stored = file.compression() == CompressionMethod::STORE;
        let unpacked: Box<dyn Read> = if is_stored { Box::new(file) } else { Box::new(DeflateDecoder::new(file)) };
        let (mut reader, mut bytes) = (flate2::CrcReader::new(unpacked.take(size)), Vec::new());
        reader.read_to_end(&mut bytes).map_err(damaged)?;
        if reader.crc().sum() != checksum {
            return Err(damaged(format!("the checksum of `{name}` is wrong")));
        }
        let array =
            array(&bytes, numbers).map_err(|error| error.reworded(|message| format!("in `{name}`, {message}")))?;
        Ok((name, array))
    };
    only.map_or(0..count, |index| index..index + 1).map(member).collect()
}

/// The axes and the values of a table. Its values are the array named so, else the one with most axes, else the last.
pub fn table(mut arrays: Vec<(String, Tensor)>) -> Result<(Vec<Tensor>, Tensor)> {
    let at = (0..arrays.len()).max_by_key(|at| (arrays[*at].0 == "values", arrays[*at].1.shape().len()));
    let Some(at) = at.filter(|_| arrays.len() > 1) else {
        return Err(Error::new("a table needs an array for each axis, and one of values")
            .hint("save it as in `np.savez(file, x=x, y=y, values=values)`, or give `axes` beside `file`"));
    };
    let values = arrays.remove(at).1;
    if let [(_, axes)] = arrays.as_slice()
        && let [rows, length] = *axes.shape()
    {
        let row = |row: usize| axes.gather(&[length], &tensor::positions(&[length], &[1], row * length));
        return Ok(((0..rows.min(limits::ARRAY_AXES + 1)).map(row).collect(), values));
    }
    // Names such as `axis0` and `axis1` give the order.
    let stem = |name: &str| name.strip_suffix(|last: char| last.is_ascii_digit()).map(str::to_owned);
    if arrays.iter().all(|array| stem(&array.0).is_some() && stem(&array.0) == stem(&arrays[0].0)) {
        arrays.sort_by(|a, b| a.0.cmp(&b.0));
    }
    Ok((arrays.into_iter().map(|array| array.1).collect(), values))
}
