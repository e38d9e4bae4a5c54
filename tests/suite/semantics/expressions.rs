//! The grammar and the functions of expressions.

use std::f64::consts::{E, PI};

use approx::assert_relative_eq;
use btspace::nalgebra::dvector;
use btspace::{Leaf, Model, Result};

/// The value at x = 3 and θ = −2. It is computed twice: from the state, and folded from constants.
fn value(expression: &str) -> Result<f64> {
    let builder =
        Model::builder(0.25).state("out", 0..=1).tree("main", Leaf::action("Compute").next("out", expression));
    let read =
        builder.clone().state("x", 0..=1).state("θ", 0..=1).build()?.default_tree().f(&dvector![0.0, 3.0, -2.0])?;
    let folded = builder.param("x", 3).param("θ", -2).build()?.default_tree().f(&dvector![0.0])?;
    assert_eq!(read[0], folded[0], "{expression}");
    Ok(read[0])
}

#[test]
fn arithmetic_binds_as_in_mathematics() {
    for (expression, expected) in [
        ("1 + x * 2", 7.0),
        ("(1 + x) * 2", 8.0),
        ("10 - x - 2", 5.0),
        ("36 / x / 2", 6.0),
        ("36 / x * 2", 24.0),
        ("-x^2", -9.0),
        ("(-x)^2", 9.0),
        ("2^x^2", 512.0),
        ("2**x**2", 512.0),
        ("θ^-2", 0.25),
        ("θ^x", -8.0),
        ("2 * -x", -6.0),
        ("x - -θ", 1.0),
        ("x^0", 1.0),
        ("1.5e1 + 25E-2", 15.25),
        ("dt * x", 0.75),
    ] {
        assert_eq!(value(expression).unwrap(), expected, "{expression}");
    }
}

#[test]
fn logic_binds_loosest_and_comparisons_chain() {
    for (predicate, expected) in [
        ("x > 0 or x < 0 and false", true),
        ("(x > 0 or x < 0) and false", false),
        ("not x > 0 and false", false),
        ("not x > 0 or true", true),
        ("not not x > 0", true),
        ("!(x > 5) && (θ > 0 || x == 3)", true),
        ("0 <= x < 4", true),
        ("0 <= x < 3", false),
        ("θ < 0 < x <= 3", true),
        ("5 > x > 4", false),
        ("x + 1 >= 2 * 2", true),
        ("x != 3", false),
        ("(x > 0) == (θ > 0)", false),
        ("(x > 0) != (θ > 0)", true),
        ("if(x > 0, θ < 0, false)", true),
    ] {
        assert_eq!(value(&format!("if({predicate}, 1, 0)")).unwrap() == 1.0, expected, "{predicate}");
    }
}

#[test]
fn functions_have_their_documented_values() {
    for (expression, expected) in [
        ("min(x, 5, θ)", -2.0),
        ("max(θ, x, 1)", 3.0),
        ("hypot(x, 4, 12)", 13.0),
        ("abs(θ)", 2.0),
        ("sign(θ) + 10 * sign(x - 3) + 100 * sign(x)", 99.0),
        ("clamp(x, 0, 1) + clamp(θ, -1, 5)", 0.0),
        ("floor(θ / 4)", -1.0),
        ("mod(θ, x)", 1.0),
        ("mod(x, θ)", -1.0),
        ("sqrt(x + 1)", 2.0),
        ("4^(x / 2)", 8.0),
        ("exp(x - 2)", E),
        ("ln(exp(x)) + log(exp(θ))", 1.0),
        ("sin(pi / (2 * x))", 0.5),
        ("cos(pi / x)", 0.5),
        ("tan(pi / (x + 1))", 1.0),
        ("asin(x / 6)", PI / 6.0),
        ("acos(θ / 2)", PI),
        ("atan(x / 3)", PI / 4.0),
        ("atan2(x, -x)", 0.75 * PI),
        ("tanh(ln(x))", 0.8),
        ("wrap(x + 1)", 4.0 - 2.0 * PI),
        ("wrap(pi * (x - 2))", -PI),
    ] {
        assert_relative_eq!(value(expression).unwrap(), expected, max_relative = 1e-14);
    }
}

#[test]
fn numbers_and_booleans_do_not_mix() {
    for expression in
        ["x > 0", "1 + true", "if(x, 1, 0)", "if(not x, 1, 0)", "if(true, 1, false)", "if(true < x, 1, 0)"]
    {
        let message = value(expression).unwrap_err().to_string();
        assert!(message.contains("a number") && message.contains("a condition"), "{expression}: {message}");
    }
}
