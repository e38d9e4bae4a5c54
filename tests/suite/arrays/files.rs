//! Arrays and tables in files.

use std::io::{Cursor, Write};

use btspace::nalgebra::dvector;
use btspace::ndarray::{Array2, array};
use btspace::{CheckOptions, Model, ModelFiles};
use ndarray_npy::{NpzWriter, WriteNpyExt};

fn load(more: &str, name: &str, bytes: impl Into<Vec<u8>>) -> btspace::Result<Model> {
    let mut files = ModelFiles::default();
    files.insert(
        "model.toml",
        format!("dt = 1\nstate.x = [0, 1]\nstate.y = [0, 1]\nleaf.A = {{}}\ntree.main = 'A'\n{more}"),
    );
    files.insert_data(name, bytes.into());
    // Through text, as when a model is sent to another machine.
    serde_json::from_str::<ModelFiles>(&serde_json::to_string(&files).unwrap()).unwrap().load("model.toml")
}

fn param(name: &str, bytes: impl Into<Vec<u8>>) -> btspace::Result<btspace::ndarray::ArrayD<f64>> {
    load(&format!("params.M.file = '{name}'"), name, bytes).map(|model| model.param_array("M").unwrap())
}

fn npy(array: &impl WriteNpyExt) -> Vec<u8> {
    let mut bytes = Vec::new();
    array.write_npy(&mut bytes).unwrap();
    bytes
}

#[test]
fn a_matrix_reads_alike_however_it_was_saved() {
    let matrix = array![[1.5, -2.0, 3.0], [4.0, 5.0, 0.25]];
    let texts = [
        "1.5,-2,3\n4,5,0.25\n",
        "\u{feff}a,b,c\r\n1.5, -2, 3\r\n\r\n4,5,\"0.25\",\r\n,,\r\n",
        "Gains, as tuned\n1,5;-2;3\n4;5;0,25",
        "# made by savetxt\n1.500000000000000000e+00 -2e0  3\n4 5 2.5e-01\n",
        "# from an old Mac\r1,5|-2|3\r4|5|0,25\r",
        "1.5\t−2\t+3\n4\t5\t.25\n",
    ];
    texts.into_iter().for_each(|text| assert_eq!(param("m.csv", text).unwrap(), matrix.clone().into_dyn(), "{text}"));
    let by_columns = matrix.t().as_standard_layout().into_owned().reversed_axes();
    for bytes in [npy(&matrix), npy(&by_columns), npy(&matrix.mapv(|x| x as f32))] {
        assert_eq!(param("m.npy", bytes).unwrap(), matrix.clone().into_dyn());
    }
    assert_eq!(param("m.npy", npy(&array![-3i16, 7])).unwrap(), array![-3.0, 7.0].into_dyn());
    assert_eq!(param("m.csv", "1\n2\n").unwrap(), array![1.0, 2.0].into_dyn());
}

#[test]
fn a_damaged_array_is_refused_with_its_cause() {
    let good = npy(&array![1.0, 2.0]);
    let claiming = |shape: &str| {
        let header = format!("{{'descr': '<f8', 'fortran_order': False, 'shape': {shape}}}\n");
        [&good[..8], &(header.len() as u16).to_le_bytes(), header.as_bytes()].concat()
    };
    let cases = [
        ("m.csv", b"1,2\n3\n".to_vec(), "line 2 has 1 cell(s)"),
        ("m.csv", b"1,x\n3,4\n".to_vec(), "line 1, column 2: `x`"),
        ("m.csv", b",0,1\n0,3,4\n".to_vec(), "does not begin with a number"),
        ("m.csv", b"1,5;1.200\n".to_vec(), "another decimal mark"),
        ("m.csv", b"1,2\n#N/A,4\n".to_vec(), "line 2, column 1: `#N/A`"),
        ("m.csv", b"gain\n#DIV/0!\n2\n".to_vec(), "but with `#DIV/0!`"),
        ("m.csv", b",a,b\n0,1.5,2\n1,3,4\n".to_vec(), "counts the rows"),
        ("m.npz", b"version https://git-lfs.github.com/spec/v1".to_vec(), "Git LFS pointer"),
        ("m.npy", b"PK\x03\x04".to_vec(), "np.savez"),
        ("m.csv", b"# a\r\n1,2\r\n\r\n3,x\r\n".to_vec(), "line 4, column 2"),
        ("m.csv", Vec::new(), "holds no numbers"),
        ("m.npy", good[..good.len() - 1].to_vec(), "damaged"),
        ("m.npy", b"1,2".to_vec(), "not a NumPy file"),
        ("m.npy", claiming("(99999999999, 99999999999)"), "limit"),
        ("m.npy", claiming(&"(".repeat(5000)), "plain real numbers"),
        ("m.npy", npy(&array![1.0, f64::NAN]), "the element [1] is NaN"),
        ("m.npz", good.clone(), "np.save`"),
        ("m.npz", b"PK".to_vec(), "damaged"),
        ("m.mat", good.clone(), ".npy, .npz or .csv"),
    ];
    for (name, bytes, message) in cases {
        let error = param(name, bytes).unwrap_err();
        assert!(error.message().contains(message) && error.line() == Some(6), "{error}");
    }
}

#[test]
fn a_table_reads_alike_however_it_was_saved() {
    let mut archive = NpzWriter::new(Cursor::new(Vec::new()));
    archive.add_array("values", &array![[0.0, 1.0, 3.0], [4.0, 7.0, 1.0]]).unwrap();
    archive.add_array("speed", &array![0, 2]).unwrap();
    archive.add_array("load", &array![0.0, 1.0, 3.0]).unwrap();
    let cases = [
        ("t.npz", archive.finish().unwrap().into_inner()),
        ("t.csv", b"speed\\load,0,1,3\n0,0,1,3\n2,4,7,1\n".to_vec()),
        ("t.csv", b",0,1,3\n0,0,1,3\n2,4,7,1\n".to_vec()),
        ("t.csv", b"0,0,1,3\n0,0,1,3\n2,4,7,1\n".to_vec()),
        ("t.csv", b"speed,load,force\n2,3,1\n0,0,0\n0,1,1\n2,0,4\n0,3,3\n2,1,7\n".to_vec()),
    ];
    let table = |name: &str, bytes| load(&format!("table.t.file = '{name}'\nplant.next.x = 't(x, y)'"), name, bytes);
    for (name, bytes) in cases {
        // Halfway along the second axis the rows give 2 and 4.
        assert_eq!(table(name, bytes).unwrap().default_tree().f(&dvector![0.5, 2.0]).unwrap()[0], 2.5);
    }
    let gappy = table("t.csv", b"0,0,0\n0,1,1\n2,0,4\n0,3,3\n2,1,7\n".to_vec());
    assert!(gappy.unwrap_err().message().contains("5 rows do not fill their grid of 2 × 3"));
}

#[test]
fn an_array_is_picked_from_beside_what_is_not_numbers() {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in [("notes.npy", b"text".to_vec()), ("K.npy", npy(&array![1.0, 2.0]))] {
        archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(&bytes).unwrap();
    }
    let model = load("params.M = { file = 'm.npz', array = 'K' }", "m.npz", archive.finish().unwrap().into_inner());
    assert_eq!(model.unwrap().param_array("M").unwrap(), array![1.0, 2.0].into_dyn());
}

#[test]
fn data_count_in_the_hash_of_a_certificate() {
    for named in ["params.M.file = 'm.npy'", "table.t = { axes = [[0, 1], { file = 'axis.csv' }], file = 'm.npy' }"] {
        let with_last = |last: f64| {
            let mut files = ModelFiles::default();
            let text =
                format!("dt = 1\nstate.x = [0, 1]\nleaf.A = {{}}\ntree.main = 'A'\ncheck.c.avoids = 'x > 2'\n{named}");
            files.insert("model.toml", text);
            files.insert_data("axis.csv", (0..200).map(|at| format!("{at}\n")).collect::<String>().into());
            files.insert_data(
                "m.npy",
                npy(&Array2::from_shape_fn((2, 200), |at| if at == (1, 199) { last } else { 0.0 })),
            );
            files.load("model.toml").unwrap()
        };
        let options = CheckOptions::new();
        let certificate = with_last(1.0).check("c", &options).unwrap().certificate.unwrap().to_json();
        let is_accepted = |last| with_last(last).replay(&certificate, &options).is_ok_and(|report| report.valid);
        assert_eq!([is_accepted(1.0), is_accepted(2.0)], [true, false], "{named}");
    }
}
