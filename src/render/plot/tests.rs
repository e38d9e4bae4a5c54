use std::collections::HashSet;

use ndarray::{Array2, array};

use super::axis::drawable_range;
use super::figure::FigurePart;
use super::palette::{FAILURE, INK, RUNNING, SUCCESS};
use super::polyline::visible_pieces;
use super::text::Font;
use super::*;

fn unit_square() -> Panel {
    Panel::new(Axis::new("x").range(0.0, 1.0), Axis::new("y").range(0.0, 1.0))
}

fn texts(figure: &Figure) -> Vec<String> {
    let svg = figure.to_svg();
    let document = roxmltree::Document::parse(&svg).unwrap();
    assert!(!document.descendants().any(|node| node.has_tag_name("script")));
    let texts = document.descendants().filter(|node| node.has_tag_name("text"));
    texts.map(|node| node.text().unwrap().trim().to_owned()).collect()
}

/// The column and row of each pixel of exactly this colour in the PNG.
fn pixels_of(figure: &Figure, color: Color) -> Vec<[usize; 2]> {
    let mut reader = ::png::Decoder::new(std::io::Cursor::new(figure.to_png())).read_info().unwrap();
    let mut rgb = vec![0; reader.output_buffer_size().unwrap()];
    let width = reader.next_frame(&mut rgb).unwrap().width as usize;
    let matching = rgb.chunks(3).enumerate().filter(|(_, pixel)| **pixel == color.0[..3]);
    matching.map(|(i, _)| [i % width, i / width]).collect()
}

#[test]
fn users_text_stays_text() {
    let name = "<script>&\"\0\u{1b}\u{FFFF}";
    let panel = Panel::new(Axis::named(name, [name]), Axis::new(name))
        .title(name)
        .keys([(name, INK)])
        .color_bar(ColorScale::diverging(name, 1.0));
    let cells = [FigurePart::from(panel), FigurePart::from(DiagramNode::action(name))];
    let texts = texts(&Figure::grid(name, 2, cells).caption(name));
    assert_eq!(texts.iter().filter(|text| *text == "<script>&\"���").count(), 9);
}

#[test]
fn raster_is_indexed_by_x_then_y_upwards() {
    let cells = array![[Some(SUCCESS), Some(RUNNING)], [Some(FAILURE), None]];
    let figure = Figure::single("", unit_square().layer(Raster::colored(&cells, |&color| color)));
    let [origin, above, beside] = [SUCCESS, RUNNING, FAILURE].map(|color| pixels_of(&figure, color)[0]);
    assert!(above[1] + 300 < origin[1] && above[0].abs_diff(origin[0]) < 3);
    assert!(beside[0] > origin[0] + 300 && beside[1].abs_diff(origin[1]) < 3);
}

#[test]
fn noisy_megapixel_map_makes_a_small_svg() {
    let mut random = fastrand::Rng::with_seed(1);
    let noise = Array2::from_shape_simple_fn((1024, 1024), || random.f64());
    let raster = Raster::values(&noise, &ColorScale::sequential("", 0.0, 1.0));
    assert!(Figure::single("", unit_square().layer(raster)).to_svg().len() < 1_000_000);
}

#[test]
fn ticks_are_round_numbers() {
    let ticks = Axis::default().ticks_in([-0.3, 0.3], 6.0);
    let labels: Vec<_> = ticks.into_iter().map(|tick| tick.1).collect();
    assert_eq!(labels, ["−0.3", "−0.2", "−0.1", "0", "0.1", "0.2", "0.3"]);
}

#[test]
fn any_range_draws_with_distinct_ticks() {
    let odd = [0.0, 1.0, 1.0 + 1e-11, 5e-324, -1e-200, f64::MAX, f64::MIN, f64::INFINITY, f64::NAN];
    for (a, b) in odd.into_iter().flat_map(|a| odd.map(|b| (a, b))) {
        let ticks = Axis::default().ticks_in(drawable_range([a, b]), 6.0);
        let labels: HashSet<_> = ticks.iter().map(|tick| &tick.1).collect();
        assert!((2..=12).contains(&ticks.len()) && labels.len() == ticks.len(), "{a} {b} {ticks:?}");

        let points = odd.map(|c| [c, b]).into_iter().chain(odd.map(|c| [c, c]));
        let panel = Panel::new(Axis::new("x").range(a, b), Axis::new("y").range(b, 2.0))
            .layer(Line::new(points.clone(), INK).dashed())
            .layer(Markers::new(Marker::Star, points, INK))
            .layer(Arrows::new([([a, b], [b, a])], INK))
            .layer(Boxes::new([([a, b], [b, a], INK)]))
            .layer(GuideLine::vertical(a, INK));
        let bounds = panel.draw(panel::PanelArea::Grid).bounds;
        assert!(bounds.width() < 700.0 && bounds.height() < 500.0, "{a} {b} {bounds:?}");
    }
}

#[test]
fn lines_are_clipped_and_broken_at_nan() {
    let points = [[-5.0, 5.0], [5.0, 5.0], [f64::NAN; 2], [6.0, 6.0], [6.0, 1e300]];
    let pieces = visible_pieces(&points, [10.0; 2]);
    assert_eq!(pieces, [[[-0.01, 5.0], [5.0, 5.0]], [[6.0, 6.0], [6.0, 10.01]]]);
}

#[test]
fn decimation_keeps_a_spike() {
    let mut points: Vec<_> = (0..100_000).map(|i| [f64::from(i) / 1000.0, 50.0]).collect();
    points[54_321][1] = 3.0;
    let kept = visible_pieces(&points, [100.0; 2]).concat();
    assert!(kept.len() < 1000 && kept.contains(&points[54_321]));
}

#[test]
fn long_legends_and_wide_trees_count_what_they_omit() {
    let names = || (0..300).map(|i| format!("Leaf {i} with a name that goes on and on and on and on and on"));
    let legend = Figure::single("", unit_square().keys(names().map(|name| (name, INK))));
    let tree = Figure::single("", DiagramNode::control("→", names().map(DiagramNode::action)));
    for texts in [texts(&legend), texts(&tree)] {
        let shown = texts.iter().filter(|text| text.starts_with("Leaf") && text.contains('…')).count();
        assert!(shown > 20 && texts.contains(&format!("+{} more", 300 - shown)));
    }
}

#[test]
fn font_has_the_notation() {
    assert!(glyphs::can_set("→?⇉*…−θτλ′≤∞Δ�"));
}

#[test]
fn svg_text_needs_no_font_unless_ours_lacks_it() {
    let svg = Figure::single("", DiagramNode::control("⇉ 2", ["Go", "充电"].map(DiagramNode::action))).to_svg();
    let document = roxmltree::Document::parse(&svg).unwrap();
    let named = |name| document.descendants().filter(move |node| node.has_tag_name(name));
    let seen = named("text").filter(|text| text.attribute("fill-opacity") != Some("0"));
    assert_eq!(seen.map(|text| text.text().unwrap()).collect::<Vec<_>>(), ["充电"]);
    let outlines: HashSet<_> = named("path").map(|path| format!("#{}", path.attribute("id").unwrap())).collect();
    let used = named("use").map(|glyph| glyph.attribute(("http://www.w3.org/1999/xlink", "href")).unwrap().to_owned());
    assert_eq!((outlines.len(), &outlines), ("⇉2Go".chars().count(), &used.collect()));
}

#[test]
fn lines_break_only_between_words() {
    let text = "distance_to_obstacle (m) and norm(a-b)+clearance*speed";
    for width in 140..400 {
        let lines = Font::LABEL.wrap(text, f64::from(width), 9);
        assert!(lines.iter().all(|line| Font::LABEL.width(line) <= f64::from(width)), "{lines:?}");
        for word in ["distance_to_obstacle", "(m)", "norm", "clearance", "speed"] {
            assert!(lines.iter().any(|line| line.contains(word)), "{lines:?}");
        }
    }
    let width = Font::LABEL.width("the tree avoids the obsta… ever");
    assert_eq!(
        Font::LABEL.fit("the tree avoids the obstacles of the hall for ever", width),
        "the tree avoids the … ever"
    );
    let low = Panel::new(Axis::new("t"), Axis::named("battery_is_nearly_empty", ["false", "true"]));
    assert!(texts(&Figure::stack("", [low])).contains(&"battery_is_nearly_empty".to_owned()));
}

#[test]
fn a_stack_names_a_shared_key_once() {
    let panels = ["a", "b", "c"].map(|own| unit_square().keys([("shared", INK), (own, SUCCESS)]));
    let texts = texts(&Figure::stack("", panels));
    assert_eq!(["shared", "a", "c"].map(|key| texts.iter().filter(|text| *text == key).count()), [1; 3]);
}

#[test]
fn a_slight_violation_takes_the_full_colour() {
    let (lopsided, even) = (ColorScale::of_margins("", [-0.01, 10.0]), ColorScale::diverging("", 1.0));
    assert_eq!([-0.01, 0.0, 10.0].map(|margin| lopsided.color(margin)), [-1.0, 0.0, 1.0].map(|at| even.color(at)));
}

#[test]
fn seventy_two_leaves_get_distinct_colours() {
    assert_eq!((0..72).map(palette::category).collect::<HashSet<_>>().len(), 72);
}
