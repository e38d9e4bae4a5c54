//! NumPy files and delimited text.

use std::io::{Cursor, Write};

use btspace::ndarray::Array2;
use fastrand::Rng;
use zip::write::{SimpleFileOptions, ZipWriter};

use super::grammar::{number, pick};
use super::{edited, fuzz, mutate, uses_data};

/// The file as a parameter, and as a table of one and of two axes.
fn is_read(name: &str, bytes: &[u8]) -> bool {
    let uses = [
        format!("params.M.file = '{name}'\nplant.next.x = 'x + sum(M)'"),
        format!("params.M = {{ file = '{name}', array = 'values' }}\nplant.next.x = 'sum(transpose(M) * x)'"),
        format!("table.t.file = '{name}'\nplant.next.x = 't(x)'"),
        format!("table.t.file = '{name}'\nplant.next.x = 't(x, y)'"),
    ];
    uses.iter().filter_map(|more| uses_data(more, name, bytes)).count() > 0
}

/// An array of rising numbers, whose header may lie.
fn npy(shape: &[usize], rng: &mut Rng) -> Vec<u8> {
    let kind = if rng.u8(..4) == 0 { pick(rng, "<f2 >f4 |u1 |b1 <i2 >i8 <u8 <c16 <U3 |O <f16 f8") } else { "<f8" };
    let width = kind.trim_start_matches(|c: char| !c.is_ascii_digit()).parse().unwrap_or(8);
    let numbers = (0..shape.iter().product()).map(|at: usize| (at as f64).to_le_bytes());
    let numbers: Vec<u8> = numbers.flat_map(|bytes| bytes.into_iter().cycle().take(width)).collect();
    let (lengths, order) =
        (String::from_iter(shape.iter().map(|length| format!("{length}, "))), pick(rng, "True False"));
    let header = format!("{{'descr': '{kind}', 'fortran_order': {order}, 'shape': ({lengths}), }}\n");
    let header = edited(&header, rng.usize(..8).saturating_sub(5), rng, mutate::any_text);
    let start = match rng.u8(..4) {
        0 => [&[rng.u8(2..4), 0], &(header.len() as u32).to_le_bytes()[..]].concat(),
        _ => [[1, 0], (header.len() as u16).to_le_bytes()].concat(),
    };
    let bytes = [b"\x93NUMPY", &start[..], header.as_bytes(), &numbers].concat();
    if rng.u8(..6) == 0 { mutate::any_bytes(bytes, rng) } else { bytes }
}

fn shape(rng: &mut Rng) -> Vec<usize> {
    let axes = rng.choice([0, 1, 1, 2, 2, 2, 3, 9]).unwrap();
    (0..axes).map(|_| rng.choice([0, 1, 1, 2, 2, 3]).unwrap()).collect()
}

#[test]
fn numpy_arrays() {
    fuzz(200, |rng| npy(&shape(rng), rng), |bytes, _| is_read("a.npy", bytes));
}

#[test]
fn numpy_archives() {
    let make = |rng: &mut Rng| {
        let (mut archive, lengths) = (ZipWriter::new(Cursor::new(Vec::new())), [rng.usize(1..4), rng.usize(1..4)]);
        let lengths = &lengths[..rng.usize(1..3)];
        let axes = lengths.chunks(1).map(|length| (pick(rng, "axis0 axis1 speed é a/b").to_owned(), length));
        for (name, fitting) in axes.collect::<Vec<_>>().into_iter().chain([("values".to_owned(), lengths)]) {
            let shape = if rng.u8(..6) == 0 { shape(rng) } else { fitting.to_vec() };
            // The writer refuses a second member of one name.
            if archive.start_file(name + ".npy", SimpleFileOptions::default().large_file(rng.bool())).is_ok() {
                archive.write_all(&npy(&shape, rng)).unwrap();
            }
        }
        let bytes = archive.finish().unwrap().into_inner();
        if rng.bool() { mutate::any_bytes(bytes, rng) } else { bytes }
    };
    fuzz(200, make, |bytes, _| is_read("a.npz", bytes));
}

/// The matrix in one of the ways in which it may be saved.
fn saved(matrix: &Array2<f64>, rng: &mut Rng) -> String {
    let separator = rng.choice([",", ", ", ";", "\t", " ", "   ", "|"]).unwrap();
    let mark = if !separator.contains([',', ' ']) && rng.bool() { "," } else { "." };
    let (end, quote) = (rng.choice(["\n", "\r\n", "\n\n"]).unwrap(), separator.len() == 1 && rng.u8(..4) == 0);
    let cell = |value: &f64| if quote { format!("\"{value}\"") } else { value.to_string() }.replace('.', mark);
    let rows = matrix.rows().into_iter().map(|row| Vec::from_iter(row.iter().map(cell)).join(separator) + end);
    rng.choice(["", "\u{feff}", "# 1, 2; 3\n", "Gains\n"]).unwrap().to_owned() + &rows.collect::<String>()
}

#[test]
fn a_saved_matrix_is_read_back() {
    let make = |rng: &mut Rng| {
        let matrix = Array2::from_shape_fn((rng.usize(2..5), rng.usize(2..5)), |_| f64::from(rng.i16(..)) / 8.0);
        (saved(&matrix, rng), matrix.into_dyn())
    };
    fuzz(100, make, |(text, matrix), _| {
        let model = uses_data("params.M.file = 'a.csv'", "a.csv", text.as_bytes()).unwrap();
        assert_eq!(model.param_array("M").as_ref(), Some(matrix));
        true
    });
}

#[test]
fn delimited_text() {
    let make = |rng: &mut Rng| {
        let size = (rng.usize(1..5), rng.usize(1..5));
        let matrix = match rng.u8(..3) {
            0 => Array2::from_shape_fn(size, |(row, column)| (row + column) as f64),
            1 => Array2::from_shape_fn((2 * size.0, 3), |(row, column)| [row / 2, row % 2, row][column] as f64),
            _ => Array2::from_shape_fn(size, |_| number(rng).parse().unwrap_or(0.0)),
        };
        edited(&saved(&matrix, rng), rng.usize(..3), rng, mutate::any_text)
    };
    fuzz(200, make, |text, _| is_read("a.csv", text.as_bytes()));
}
