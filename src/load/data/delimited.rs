//! Arrays and tables in text files, as spreadsheets, NumPy and MATLAB write them.

use crate::error::{Error, Result};
use crate::expr::tensor::{self, Tensor};

/// The numbers of a file, row by row.
struct Sheet {
    cells: Vec<f64>,
    columns: usize,
    /// The line of the first row, if its first cell is blank or a label. That cell is then NaN.
    corner: Option<u64>,
}

/// A matrix, or a vector if there is one row or one column.
pub fn array(text: &str) -> Result<Tensor> {
    let Sheet { cells, columns, corner } = Sheet::read(text)?;
    if let Some(line) = corner {
        let error = Error::new(format!("line {line} does not begin with a number"));
        return Err(
            error.hint("save the numbers without labels for the rows; in pandas, with index=False, header=False")
        );
    }
    let rows = cells.len() / columns;
    Ok(if rows == 1 || columns == 1 { vector(cells) } else { Tensor::decimals(&[rows, columns], cells) })
}

/// Each axis of a table, and then its values.
pub fn table(text: &str) -> Result<Vec<Tensor>> {
    let sheet = Sheet::read(text)?;
    let (rows, columns) = (sheet.cells.len() / sheet.columns, sheet.columns);
    // A list of points in two dimensions or more repeats each of its first coordinates.
    let first_column = sheet.column(0);
    let is_grid = sheet.corner.is_some() || (columns > 3 && first_column[1..].is_sorted_by(|a, b| a < b));
    Ok(match (rows, columns) {
        (1, _) | (_, 1) => return Err(Error::new("a table needs a column for each axis, and one of values")),
        (2, 3..) if sheet.corner.is_none() => sheet.cells.chunks(columns).map(|row| vector(row.to_vec())).collect(),
        _ if is_grid => {
            let values = sheet.cells.chunks(columns).skip(1).flat_map(|row| &row[1..]).copied().collect();
            let axes = [&first_column[1..], &sheet.cells[1..columns]].map(|axis| vector(axis.to_vec()));
            axes.into_iter().chain([Tensor::decimals(&[rows - 1, columns - 1], values)]).collect()
        }
        _ => sheet.listed_points()?,
    })
}

fn vector(values: Vec<f64>) -> Tensor {
    Tensor::decimals(&[values.len()], values)
}

impl Sheet {
    fn read(text: &str) -> Result<Self> {
        // A spreadsheet's error, such as `#N/A`, is no comment.
        let is_comment = |line: &str| line.strip_prefix('#').is_some_and(|rest| !rest.starts_with(char::is_uppercase));
        let lines = text.trim_start_matches('\u{feff}').lines().map(|line| if is_comment(line) { "" } else { line });
        let text = lines.collect::<Vec<_>>().join("\n");
        // Titles and comments may hold anything, so the last row of numbers tells the separator.
        let is_numbers = |line: &&str| line.contains(|c: char| c.is_ascii_digit());
        let last = text.split(['\r', '\n']).rfind(is_numbers).unwrap_or("").trim();
        let separator = [';', '\t', ',', '|', ' '].into_iter().find(|each| last.contains(*each)).unwrap_or(',');
        let mut reader = csv::ReaderBuilder::new();
        reader.has_headers(false).flexible(true).trim(csv::Trim::All).delimiter(separator as u8);
        let mut sheet = Self { cells: Vec::new(), columns: 0, corner: None };
        let mut marks = DecimalMarks { may_be_comma: separator != ',', first: None };
        for record in reader.from_reader(text.as_bytes()).records() {
            let record = record.map_err(|error| Error::new(error.to_string()))?;
            let line = record.position().map_or(0, csv::Position::line);
            let mut cells: Vec<&str> = record.iter().filter(|cell| separator != ' ' || !cell.is_empty()).collect();
            cells.truncate(cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1));
            let numbers = cells.iter().map(|cell| marks.number(cell, line)).collect::<Result<Vec<_>>>()?;
            if cells.is_empty() || (sheet.cells.is_empty() && numbers.iter().all(Option::is_none)) {
                continue;
            }
            if sheet.cells.is_empty() {
                (sheet.columns, sheet.corner) = (cells.len(), numbers[0].is_none_or(f64::is_nan).then_some(line));
            } else if cells.len() != sheet.columns {
                let (count, wanted) = (cells.len(), sheet.columns);
                return Err(Error::new(format!(
                    "line {line} has {count} cell(s), but the rows before it have {wanted}"
                )));
            }
            for (column, (cell, number)) in cells.iter().zip(numbers).enumerate() {
                let corner = (sheet.cells.is_empty() && sheet.corner.is_some()).then_some(f64::NAN);
                sheet.cells.push(corner.or(number.filter(|number| number.is_finite())).ok_or_else(|| {
                    let cell: String = cell.chars().take(40).collect();
                    Error::new(format!("line {line}, column {}: `{cell}` is not a finite number", column + 1))
                })?);
            }
            tensor::count(&[sheet.cells.len()])?;
        }
        if sheet.cells.is_empty() { Err(Error::new("it holds no numbers")) } else { Ok(sheet) }
    }

    fn column(&self, column: usize) -> Vec<f64> {
        // Adding 0 makes the two zeros one point.
        self.cells.chunks(self.columns).map(|row| row[column] + 0.0).collect()
    }

    /// A table with a row for each point of its grid, in any order: the coordinates, and then the value.
    fn listed_points(&self) -> Result<Vec<Tensor>> {
        let axis = |column: usize| {
            let mut points = self.column(column);
            points.sort_by(f64::total_cmp);
            points.dedup();
            points
        };
        let axes: Vec<Vec<f64>> = (0..self.columns - 1).map(axis).collect();
        let shape: Vec<usize> = axes.iter().map(Vec::len).collect();
        let (rows, hint) =
            (self.cells.len() / self.columns, "give each point of the grid one row: its coordinates, then its value");
        if tensor::count(&shape).ok().is_none_or(|points| points > rows) {
            let grid = shape.iter().take(9).map(usize::to_string).collect::<Vec<_>>().join(" × ");
            return Err(Error::new(format!("its {rows} rows do not fill their grid of {grid} points")).hint(hint));
        }
        let (mut values, strides) = (vec![f64::NAN; shape.iter().product()], tensor::strides(&shape));
        for row in self.cells.chunks(self.columns) {
            let place =
                |((axis, x), stride): ((&Vec<f64>, &f64), &usize)| axis.partition_point(|point| point < x) * stride;
            let at: usize = axes.iter().zip(row).zip(&strides).map(place).sum();
            if !std::mem::replace(&mut values[at], row[axes.len()]).is_nan() {
                return Err(Error::new(format!("it has two rows for the point {:?}", &row[..axes.len()])).hint(hint));
            }
        }
        Ok(axes.into_iter().map(vector).chain([Tensor::decimals(&shape, values)]).collect())
    }
}

/// A file has decimal points or decimal commas. With both, one of them might group thousands.
struct DecimalMarks {
    may_be_comma: bool,
    first: Option<char>,
}

impl DecimalMarks {
    fn number(&mut self, cell: &str, line: u64) -> Result<Option<f64>> {
        let plain = cell.replace('−', "-");
        let Ok(number) = if self.may_be_comma { plain.replace(',', ".") } else { plain }.parse() else {
            return Ok(None);
        };
        match cell.chars().find(|c| ['.', ','].contains(c)) {
            Some(mark) if *self.first.get_or_insert(mark) != mark => {
                let error =
                    Error::new(format!("line {line}: `{cell}` has another decimal mark than the numbers before it"));
                Err(error.hint("write every number with a point, and with no mark between thousands"))
            }
            _ => Ok(Some(number)),
        }
    }
}
