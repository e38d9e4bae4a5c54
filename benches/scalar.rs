//! `scalar MODEL CELLS` runs a plain Rust loop and prints its successes and ticks, for `rivals.py`.

mod by_hand;

fn main() {
    if let [model, cells, ..] = std::env::args().skip(1).collect::<Vec<_>>().as_slice() {
        let work = by_hand::map(model, cells.parse().expect("CELLS is a whole number"));
        println!("{} {}", work.successes, work.ticks);
    }
}
