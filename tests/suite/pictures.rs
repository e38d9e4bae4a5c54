//! What the pictures of maps are made of.

use btspace::{MapLayer, Model, Sampling};

use crate::support::model;

fn layer(model: &Model, sampling: Sampling, name: &str) -> MapLayer {
    let layers = model.default_tree().map(&sampling).unwrap().picture_layers();
    layers.into_iter().find(|layer| layer.name == name).unwrap()
}

#[test]
fn a_layer_holds_the_worst_start_of_each_cell() {
    let walk = model(
        "dt = 0.5\nstate = { x = [0, 4], load = [0, 1], on = { values = [false, true] } }\ntree.main = 'A'\n\
         leaf.A = { success = 'x + 2 * load <= 0', failure = 'not on', next.x = 'x - 1' }",
    );
    let sampling = || Sampling::new().grid([4, 2]).axes(["on", "x"]);
    // The heavier load is 0.75, so x = 0.5 takes two ticks.
    let time = layer(&walk, sampling(), "time");
    assert_eq!(time.cells.row(1).to_vec(), [1.0, 1.5, 2.0, 2.5]);
    assert!(time.cells.row(0).iter().all(|time| time.is_nan()));
    assert_eq!((time.edges, time.axis_values[0].join(" ")), (vec![[-0.5, 1.5], [0.0, 4.0]], "false true".into()));
    let outcome = layer(&walk, sampling(), "outcome");
    assert_eq!([0, 1].map(|on| &outcome.keys[outcome.cells[[on, 3]] as usize].0), ["fails", "succeeds"]);
}

#[test]
fn the_regions_of_a_large_tree_are_exact_to_the_cell() {
    // So many nodes that only the cells near an edge are all ticked.
    let idle: Vec<String> = (0..400).map(|i| format!("Far({i})")).collect();
    let large = model(&format!(
        "dt = 1\nhorizon = 1\nstate = {{ x = [0, 1], y = [0, 2] }}\nleaf.Far = {{ args = ['d'], condition = 'x > 2 + d' }}\n\
         leaf.Near.condition = 'hypot(x - 0.4, y - 1) < 0.3'\ntree.main = 'Fallback({}, Near)'",
        idle.join(", ")
    ));
    let status = layer(&large, Sampling::new().grid([2]).axes(["y", "x"]), "status");
    let (rows, columns) = status.cells.dim();
    for ((i, j), kind) in status.cells.indexed_iter() {
        let (y, x) = (2.0 * (i as f64 + 0.5) / rows as f64, (j as f64 + 0.5) / columns as f64);
        let expected = if (x - 0.4).hypot(y - 1.0) < 0.3 { "Success" } else { "Failure" };
        assert_eq!(status.keys[*kind as usize].0, expected, "{x} {y}");
    }
}
