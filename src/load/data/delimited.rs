//! Arrays and tables in text files, as spreadsheets, NumPy and MATLAB write them.

use crate::error::{Error, Result};
use crate::expr::tensor::{self, Tensor};

const LINE_ENDS: [char; 2] = ['\r', '\n'];

/// The numbers of a file, row by row.
struct Sheet {
    cells: Vec<f64>,
    columns: usize,
    /// The line of the first row and its first cell, if that is blank or a label. It is then NaN among the numbers.
    corner: Option<(u64, String)>,
    /// Whether the last line of titles has none for the first column.
    has_untitled_column: bool,
}

/// A matrix, or a vector if there is one row or one column.
pub fn array(text: &str) -> Result<Tensor> {
    let Sheet { cells, columns, corner, .. } = Sheet::read(text)?;
    if let Some((line, cell)) = corner {
        let found = if cell.is_empty() { "a blank cell".to_owned() } else { format!("`{cell}`") };
        let error = Error::new(format!("line {line} does not begin with a number, but with {found}"));
        return Err(
            error.hint("every cell needs one, so leave out any labels; in pandas, with index=False, header=False")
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

/// A record's position is where the one before it ended, ahead of any empty lines.
fn line_at(position: &csv::Position, text: &str) -> u64 {
    let ends = text.as_bytes()[position.byte() as usize..].iter().take_while(|byte| b"\r\n".contains(byte));
    position.line() + ends.filter(|byte| **byte == b'\n').count() as u64
}

/// Such as `#N/A` or `#DIV/0!`, which stands where a number should.
fn is_spreadsheet_error(cell: &str) -> bool {
    cell == "#N/A" || (cell.starts_with('#') && cell.ends_with(['!', '?']) && !cell.contains(char::is_lowercase))
}

fn vector(values: Vec<f64>) -> Tensor {
    Tensor::decimals(&[values.len()], values)
}

impl Sheet {
    fn read(text: &str) -> Result<Self> {
        // A spreadsheet's error is no comment.
        let is_comment = |line: &str| line.starts_with('#') && !line[1..].starts_with(char::is_uppercase);
        let lines = text.trim_start_matches('\u{feff}').split_inclusive(LINE_ENDS);
        let text: String = lines
            .map(|line| if is_comment(line) { line.trim_start_matches(|c| !LINE_ENDS.contains(&c)) } else { line })
            .collect();
        // Titles and comments may hold anything, so the last row of numbers tells the separator.
        let is_numbers = |line: &&str| line.contains(|c: char| c.is_ascii_digit());
        let last = text.split(LINE_ENDS).rfind(is_numbers).unwrap_or("").trim();
        let separator = [';', '\t', '|', ',', ' '].into_iter().find(|each| last.contains(*each)).unwrap_or(',');
        let mut format = csv::ReaderBuilder::new();
        format.has_headers(false).flexible(true).delimiter(separator as u8);
        let (mut reader, mut record) = (format.from_reader(text.as_bytes()), csv::StringRecord::new());
        let mut sheet = Self { cells: Vec::new(), columns: 0, corner: None, has_untitled_column: false };
        let mut marks = DecimalMarks { may_be_comma: separator != ',', first: None };
        while reader.read_record(&mut record).map_err(|error| Error::new(error.to_string()))? {
            let blanks = record.iter().rev().take_while(|cell| cell.trim().is_empty()).count();
            let cells = record.iter().take(record.len() - blanks).map(str::trim);
            let line = record.position().map_or(0, |position| line_at(position, &text));
            sheet.add_row(cells.filter(|cell| separator != ' ' || !cell.is_empty()), line, &mut marks)?;
        }
        if sheet.cells.is_empty() {
            return Err(Error::new("it holds no numbers"));
        }
        let counts_rows = || sheet.cells.chunks(sheet.columns).enumerate().all(|(at, row)| row[0] == at as f64);
        if sheet.has_untitled_column && counts_rows() {
            let error = Error::new("its first column has no title and counts the rows, so it may not be data");
            return Err(error.hint("in pandas, save it with index=False; if it is data, give it a title"));
        }
        Ok(sheet)
    }

    /// Passes over a row that is blank, or that comes first and has no number.
    fn add_row<'a>(
        &mut self,
        cells: impl Iterator<Item = &'a str> + Clone,
        line: u64,
        marks: &mut DecimalMarks,
    ) -> Result<()> {
        let (count, is_first) = (cells.clone().count(), self.cells.is_empty());
        tensor::count(&[self.cells.len() + count])?;
        let Some(first) = cells.clone().next() else { return Ok(()) };
        let is_title = |cell| marks.value(cell).is_none() && !is_spreadsheet_error(cell);
        if is_first && cells.clone().all(is_title) {
            self.has_untitled_column = first.is_empty();
            return Ok(());
        }
        if is_first {
            self.columns = count;
        } else if count != self.columns {
            let wanted = self.columns;
            return Err(Error::new(format!("line {line} has {count} cell(s), but the rows before it have {wanted}")));
        }
        for (column, cell) in cells.enumerate() {
            match marks.number(cell, line)? {
                Some(number) if number.is_finite() => self.cells.push(number),
                number if self.cells.is_empty() && number.is_none_or(f64::is_nan) => {
                    self.corner = Some((line, cell.chars().take(40).collect()));
                    self.cells.push(f64::NAN);
                }
                _ => {
                    let (column, cell) = (column + 1, cell.chars().take(40).collect::<String>());
                    return Err(Error::new(format!("line {line}, column {column}: `{cell}` is not a finite number")));
                }
            }
        }
        Ok(())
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
    fn value(&self, cell: &str) -> Option<f64> {
        cell.parse().ok().or_else(|| {
            let plain = cell.contains(['−', ',']).then(|| cell.replace('−', "-"))?;
            if self.may_be_comma { plain.replace(',', ".") } else { plain }.parse().ok()
        })
    }

    fn number(&mut self, cell: &str, line: u64) -> Result<Option<f64>> {
        let Some(number) = self.value(cell) else { return Ok(None) };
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
