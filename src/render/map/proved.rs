//! A proved region as text, pictures and arrays.

use std::fmt;

use ndarray_npy::{NpzWriter, WriteNpzError};

use crate::analysis::Outcome;
use crate::analysis::map::{ProvedMap, ProvedRegion};
use crate::render::plot::{Axis, ColorScale, Line, Panel, Raster, palette};
use crate::render::text::{count, number, percent};
use crate::render::{Figure, OutputFile};

impl fmt::Display for ProvedRegion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.tau, &self.blocked_by) {
            (_, Some(blocked_by)) => writeln!(f, "Nothing can be proved: {blocked_by}.")?,
            (None, None) => writeln!(f, "No start is proved to succeed within the horizon.")?,
            (Some(tau), None) => {
                // Rounding up could make a bound false.
                let share = percent((self.fraction * 1000.0 + 1e-6).floor().min(999.0) / 1000.0);
                let share = if (0.001..1.0).contains(&self.fraction) { share } else { percent(self.fraction) };
                let (volume, boxes) = (number(self.volume), count(self.ticks.len() as u64));
                let boxes = boxes + if self.ticks.len() == 1 { " box" } else { " boxes" };
                writeln!(f, "Proved: {share} of the starts succeed within {tau} s (volume {volume}, in {boxes}).")?;
            }
        }
        self.stopped_by.map_or(Ok(()), |limit| writeln!(f, "The proof stopped because {limit}; more may be provable."))
    }
}

impl fmt::Display for ProvedMap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\n{}", self.map.to_string().trim_end(), self.proved)
    }
}

impl ProvedRegion {
    /// `cells.npz`, with `lo`, `hi` and `ticks`.
    pub fn files(&self) -> Vec<OutputFile> {
        let write = || -> Result<_, WriteNpzError> {
            let mut npz = NpzWriter::new(std::io::Cursor::new(Vec::new()));
            npz.add_array("lo", &self.lo)?;
            npz.add_array("hi", &self.hi)?;
            npz.add_array("ticks", &self.ticks.mapv(|ticks| ticks as i64))?;
            npz.finish()
        };
        vec![OutputFile::new("cells", "npz", write().expect("arrays can be written to memory").into_inner())]
    }
}

impl ProvedMap {
    /// The proved, sampled-only and failing regions, the proved times, and the proved share against time.
    pub fn figure(&self) -> Figure {
        let (map, proved) = (&self.map, &self.proved);
        let ((plane, ticks), dt) = (self.proved_layer(), map.survey.tree.dt());
        let kinds = [
            ("proved to succeed", palette::SUCCESS),
            ("succeeds in samples only", palette::SUCCESS.opacity(0.35)),
            ("fails", palette::FAILURE),
            ("still running", palette::RUNNING),
            ("diverges", palette::DIVERGED),
        ];
        let kind = |outcome: &Option<Outcome>| outcome.map(|outcome| kinds[1 + outcome as usize].1);
        let outcomes = map.layers().outcome;
        let shown = |at: &usize| {
            *at < 2 || outcomes.iter().any(|outcome| outcome.map(|outcome| 1 + outcome as usize) == Some(*at))
        };
        let regions = (plane.panel().title("Proved and sampled regions"))
            .layer(Raster::colored(&outcomes, kind))
            .layer(Raster::colored(&ticks, |ticks| ticks.map(|_| kinds[0].1)))
            .keys((0..kinds.len()).filter(shown).map(|at| kinds[at]));

        let ends = [ticks.iter().flatten().min(), ticks.iter().flatten().max()];
        let scale = ColorScale::fitted("proved time to success (s)", ends.map(|end| *end.unwrap_or(&0) as f64 * dt));
        let times = Raster::colored(&ticks, |ticks| ticks.map(|ticks| scale.color(ticks as f64 * dt)));
        let times = plane.panel().title("Proved time to success").layer(times).color_bar(scale);

        let sampled = map.success_curve();
        let end = sampled.iter().chain(&proved.growth).map(|point| point[0]).fold(dt, f64::max);
        let curve = |growth: &[[f64; 2]], color| {
            let ended =
                [[0.0, 0.0]].into_iter().chain(growth.iter().copied()).chain(growth.last().map(|last| [end, last[1]]));
            Line::new(ended.map(|[time, share]| [time, 100.0 * share]), color).step()
        };
        let growth = (Panel::new(Axis::new("τ").unit("s"), Axis::new("starts that succeed within τ").unit("%"))
            .title("Volume against time"))
        .layer(curve(&sampled, palette::INK).dashed().label("sampled"))
        .layer(curve(&proved.growth, palette::SUCCESS).label("proved"));

        let model = map.survey.tree.model.name().map_or(String::new(), |name| format!("{name}, "));
        let (certain, sampled) = (percent(proved.fraction), percent(map.summary.success_fraction));
        let title = format!(
            "{model}tree {}: {certain} of the starts are proved to succeed, and {sampled} do in samples",
            map.summary.tree
        );
        let mut caption = map.plane.caption("the worst");
        if map.survey.tree.has_memory() {
            caption += " The tree has memory, which is empty at the start.";
        }
        if !map.survey.tree.model.disturbances().is_empty() {
            caption += " The proof holds under any disturbances; the samples try one sequence each.";
        }
        if let Some((check, violated)) = map.summary.check.as_ref().zip(map.summary.violated) {
            caption +=
                &format!(" The proof is about Success alone; {} samples violate check {check}.", count(violated));
        }
        Figure::grid(title, 3, [regions, times, growth]).caption(caption.trim())
    }

    /// `map.png`, `map.svg` and `cells.npz`.
    pub fn files(&self) -> Vec<OutputFile> {
        [OutputFile::pictures("map", &self.figure()), self.proved.files()].concat()
    }
}
