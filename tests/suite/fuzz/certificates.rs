//! Certificates of format 2, of each method. No edit of a proof may make it prove a false claim.

use btspace::{Budget, CheckOptions, Sampling};
use fastrand::Rng;
use serde_json::{Value, json};

use super::grammar::{number, pick};
use super::{briefly, edited, fuzz, mutate, printed};
use crate::support::model;

/// Each model's check `c` holds as it stands. The value is one of `limit` at which it does not.
const MODELS: [(&str, f64); 7] = [
    // From x = 4 it takes 4 ticks.
    (
        "params.limit = 5\nstate.x = [0, 4]\nleaf.A = { success = 'x <= 0', next.x = 'x - 1' }
         check.c = { succeeds = true, within = 'limit' }",
        3.0,
    ),
    // It starts as high as 4, beside a clock that nothing reads.
    (
        "params.limit = 5\nstate.x = [0, 4]\nstate.t = [0, 1]\nplant.next.t = 't + 1'
         leaf.A.next.x = '0.5 * x + 2'\ncheck.c.avoids = 'x > limit'",
        3.9,
    ),
    // In tick 4 the first four parts have all changed their sign, so `p[0]` can be -0.9⁴, which is -0.6561.
    (
        "params.limit = 0.7\nstate.p = { range = [0.9, 1], size = 6 }
         leaf.A.next.p = '0.9 * [p[1], p[2], p[3], -p[0], p[5] + 0.1 * p[0], p[4]]'
         check.c = { avoids = 'p[0] < -limit or sum(p) > 9', during = 8 }",
        0.65,
    ),
    // It comes as near to 2 as one likes.
    (
        "params.limit = 2.5\nstate.p = { range = [0, 1], size = 5 }\nleaf.A.next.p = '0.5 * p + 1'
         check.c = { avoids = 'p[0] > limit', invariant = 'p[0] <= 2.25' }",
        1.9,
    ),
    // It comes to 3 and stays there.
    (
        "params.limit = 3\nstate.n = { values = [0, 1, 2, 3], start = 0 }\ndisturbance.d.values = [0, 1]
         leaf.A.next.n = 'min(n + d, 3)'\ncheck.c.avoids = 'n > limit'",
        2.0,
    ),
    // Each 0 is followed by a 2, two ticks later.
    (
        "params.limit = 2\nstate.n.values = [0, 1, 2]\nleaf.A.next.n = 'mod(n + 1, 3)'
         check.c = { reaches = 'n == limit', after = 'n == 0' }",
        3.0,
    ),
    // The probability is 0.75.
    ("params.limit = 0.7\nleaf.A.chance = 0.75\ncheck.c = { succeeds = true, probability = 'limit' }", 0.8),
];

/// The JSON pointer of the value at `path`, and of each inside it.
fn pointers(value: &Value, path: String, found: &mut Vec<String>) {
    match value {
        Value::Array(items) => {
            items.iter().zip(0..).for_each(|(item, at)| pointers(item, format!("{path}/{at}"), found))
        }
        Value::Object(fields) => fields.iter().for_each(|(key, field)| pointers(field, format!("{path}/{key}"), found)),
        _ => {}
    }
    found.push(path);
}

/// Changes one value of the proof, mostly to another of its type.
fn edit_proof(certificate: &mut Value, donor: &Value, rng: &mut Rng) {
    let any_part = |certificate: &Value, rng: &mut Rng| {
        let mut found = vec!["/margin".to_owned()];
        pointers(&certificate["proof"], "/proof".to_owned(), &mut found);
        rng.choice(found).unwrap()
    };
    let (target, graft) = (any_part(certificate, rng), donor.pointer(&any_part(donor, rng)).unwrap().clone());
    let (proof, other) = (certificate["proof"].clone(), donor["proof"].clone());
    let value = certificate.pointer_mut(&target).unwrap();
    match (rng.u8(..16), value) {
        (0, value) => *value = graft,
        (1, _) => {
            certificate["proof"] = match rng.u8(..3) {
                0 => json!({ "answered": { "ticks": rng.u8(..4), "proof": proof } }),
                1 => json!({ "ignoring": { "claim": proof, "rest": rng.bool().then_some(other) } }),
                _ => json!({ "parts": { "halved": vec![rng.u8(..3); rng.usize(..3)], "proofs": [proof, other] } }),
            }
        }
        (_, Value::Bool(flag)) => *flag = !*flag,
        (_, Value::String(text)) if rng.bool() => *text = mutate::any_text(text, rng),
        (_, Value::String(text)) => *text = pick(rng, "true false exact range x p[0]<1").to_owned(),
        (_, Value::Array(items)) => match (rng.choice(0..items.len()), rng.u8(..3)) {
            (Some(at), 0) => drop(items.remove(at)),
            (Some(at), 1) => items.push(items[at].clone()),
            (Some(_), _) => items.reverse(),
            (None, _) => items.push(json!(rng.u8(..3))),
        },
        (_, value) => *value = serde_json::from_str(number(rng)).unwrap_or(Value::Null),
    }
}

#[test]
fn format_2() {
    let cases = MODELS.map(|(text, limit)| {
        let holds = model(&format!("dt = 1\nhorizon = 20\ntree.main = 'A'\n{text}"));
        let options = CheckOptions::new().sampling(Sampling::new().samples(64)).budget(Budget::new().work(100_000));
        let certificate = holds.check("c", &options).unwrap().certificate.expect(text).to_json();
        (holds.with_params([("limit", limit)]).unwrap(), holds, serde_json::from_str::<Value>(&certificate).unwrap())
    });
    let make = |rng: &mut Rng| {
        let (case, is_of_proof) = (rng.usize(..cases.len()), rng.u8(..4) > 0);
        let mut certificate = cases[case].2.clone();
        if !is_of_proof {
            (certificate["params"], certificate["at"]) = (json!({ "limit": "2 * 3" }), json!([["x", "1", "2"]]));
            return (case, false, edited(&certificate.to_string(), rng.usize(1..3), rng, mutate::any_text));
        }
        (0..rng.usize(1..4)).for_each(|_| edit_proof(&mut certificate, &cases[rng.usize(..cases.len())].2, rng));
        (case, true, certificate.to_string())
    };
    fuzz(500, make, |(case, keeps_claim, text), _| {
        let ((fails, holds, _), mut is_read) = (&cases[*case], false);
        briefly(|progress| {
            let options = CheckOptions::new().ignore_hash().sampling(Sampling::new().progress(progress));
            is_read = printed(holds.replay(text, &options)).is_some_and(|report| report.check.is_some());
            assert!(!(*keeps_claim && printed(fails.replay(text, &options)).is_some_and(|report| report.valid)));
        });
        is_read
    });
}
