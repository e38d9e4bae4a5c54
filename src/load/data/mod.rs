//! Reads the data that a model names: arrays, tables and networks.

mod binary;
mod delimited;
mod numpy;
mod onnx;
mod protobuf;

use std::path::{Path, PathBuf};

use super::ModelFiles;
use super::table::Entry;
use crate::error::{Error, Result};
use crate::expr::Formula;
use crate::expr::tensor::Tensor;
use crate::limits;
use crate::model::{Network, TableForm};

/// The files of one model, which together may hold [`limits::DATA_NUMBERS`].
pub struct DataFiles<'a> {
    folder: &'a Path,
    files: &'a mut ModelFiles,
    numbers: usize,
}

impl Network {
    /// Reads an ONNX file, and any weights that it keeps in files beside it.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        DataFiles::new(Path::new(""), &mut ModelFiles::default()).onnx(path.as_ref(), None)
    }

    /// Reads the contents of an ONNX file that holds its own weights.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let beside = |name: &str| Err(Error::new(format!("its weights are in the file `{name}`: load it by its path")));
        onnx::read(bytes, None, &mut 0, beside).map_err(|error| about(Path::new("the network"), error))
    }
}

impl<'a> DataFiles<'a> {
    /// Paths are relative to `folder`.
    pub fn new(folder: &'a Path, files: &'a mut ModelFiles) -> Self {
        Self { folder, files, numbers: 0 }
    }

    /// A formula, a list, or `{ file = "…" }`.
    pub fn array(&mut self, entry: &Entry) -> Result<Formula> {
        if !entry.is_table() {
            return entry.array();
        }
        let table = entry.table()?.only(&["file", "array"])?;
        let file = table
            .text("file")?
            .ok_or_else(|| entry.expected("a number, a list, an expression in quotes or { file = \"…\" }"))?;
        self.only_array(&file, table.text("array")?.as_ref())
    }

    fn only_array(&mut self, file: &Formula, wanted: Option<&Formula>) -> Result<Formula> {
        let mut arrays = self.arrays(file, wanted, |text| delimited::array(text).map(|array| vec![array]))?;
        let names = || arrays.iter().map(|array| array.0.as_str());
        let at = match wanted {
            None if arrays.len() == 1 => 0,
            None => {
                let error = file.error(format!(
                    "{file} holds {} arrays: {}",
                    arrays.len(),
                    names().collect::<Vec<_>>().join(", ")
                ));
                return Err(error.hint(format!("name one, as in {{ file = \"{file}\", array = \"…\" }}")));
            }
            Some(name) => names()
                .position(|known| known == name.text())
                .ok_or_else(|| name.error(format!("{file} has no array `{name}`")).suggest(name.text(), names()))?,
        };
        Ok(Formula::of_data(arrays.swap_remove(at).1, Some(file.place())))
    }

    /// The arrays of a file, by name. Those of a text file have none. If one is `wanted`, the others may be left out.
    fn arrays(
        &mut self,
        file: &Formula,
        wanted: Option<&Formula>,
        of_text: fn(&str) -> Result<Vec<Tensor>>,
    ) -> Result<Vec<(String, Tensor)>> {
        let path = self.folder.join(file.text());
        let bytes = self.files.read_data(&path).map_err(|error| error.at(file.place()))?;
        refuse_lfs_pointer(&bytes).map_err(|error| about(&path, error).at(file.place()))?;
        let unnamed = |arrays: Vec<Tensor>| arrays.into_iter().map(|array| (String::new(), array)).collect();
        let arrays = match path.extension().map(|extension| extension.to_string_lossy().to_lowercase()).as_deref() {
            Some("npy") => numpy::array(&bytes, &mut self.numbers).map(|array| unnamed(vec![array])),
            Some("npz") => numpy::archive(&bytes, wanted.map(Formula::text), &mut self.numbers),
            Some("csv" | "tsv" | "txt") => str::from_utf8(&bytes)
                .map_err(|_| {
                    Error::new("it is not UTF-8 text").hint("save it as UTF-8, not as UTF-16 or in a code page")
                })
                .and_then(of_text)
                .and_then(|arrays| {
                    spend(&mut self.numbers, arrays.iter().map(Tensor::len).sum()).map(|()| unnamed(arrays))
                }),
            _ => Err(Error::new("an array comes from a .npy, .npz or .csv file")),
        };
        arrays.map_err(|error| about(&path, error).at(file.place()))
    }

    pub fn table(&mut self, entry: &Entry) -> Result<TableForm> {
        let table = entry.table()?.only(&["axes", "values", "file"])?;
        let values = table.get("values").map(|values| self.array(values)).transpose()?;
        let axes = |axes: &Entry| axes.list()?.iter().map(|axis| self.array(axis)).collect::<Result<Vec<_>>>();
        match (table.get("axes").map(axes).transpose()?, values, table.text("file")?) {
            (Some(axes), Some(values), None) => Ok(TableForm { axes, values }),
            (Some(axes), None, Some(file)) => Ok(TableForm { axes, values: self.only_array(&file, None)? }),
            (None, None, Some(file)) => {
                let arrays = self.arrays(&file, None, delimited::table)?;
                let (axes, values) =
                    numpy::table(arrays).map_err(|error| about(Path::new(file.text()), error).at(file.place()))?;
                let formula = |array| Formula::of_data(array, Some(file.place()));
                Ok(TableForm { axes: axes.into_iter().map(formula).collect(), values: formula(values) })
            }
            _ => Err(entry.key.error(format!("the table `{}` needs `axes` and `values`, or a `file`", entry.key))),
        }
    }

    pub fn network(&mut self, entry: &Entry) -> Result<Network> {
        let table = entry.table()?.only(&["onnx", "output"])?;
        let missing = || entry.key.error(format!("the network `{}` needs `onnx`, the path of its file", entry.key));
        let (file, output) = (table.text("onnx")?.ok_or_else(missing)?, table.text("output")?);
        self.onnx(&self.folder.join(file.text()), output.as_ref()).map_err(|error| error.at(file.place()))
    }

    fn onnx(&mut self, path: &Path, output: Option<&Formula>) -> Result<Network> {
        let bytes = self.files.read_data(path)?;
        let beside =
            |name: &str| self.files.read_data(&path.parent().map_or_else(PathBuf::new, Path::to_owned).join(name));
        onnx::read(&bytes, output, &mut self.numbers, beside).map_err(|error| about(path, error))
    }
}

fn about(path: &Path, error: Error) -> Error {
    error.reworded(|message| format!("cannot read {}: {message}", path.display()))
}

fn refuse_lfs_pointer(bytes: &[u8]) -> Result<()> {
    if bytes.starts_with(b"version https://git-lfs") {
        return Err(Error::new("it is a Git LFS pointer, not the file itself").hint("run `git lfs pull`"));
    }
    Ok(())
}

/// Counts `more` numbers before they are decoded.
fn spend(numbers: &mut usize, more: usize) -> Result<()> {
    *numbers += more;
    if *numbers > limits::DATA_NUMBERS {
        return Err(Error::new(format!(
            "the model's data have more than {} numbers, which is the limit",
            limits::DATA_NUMBERS
        )));
    }
    Ok(())
}
