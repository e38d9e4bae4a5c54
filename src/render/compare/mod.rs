//! A comparison as a table and a picture.

mod figure;

use std::fmt;

use super::OutputFile;
use super::columns::{self, TextColumn, contrast_columns, summary_columns, switching_columns};
use super::text::{CHECK_TRIES_MORE, count, number, table};
use crate::analysis::compare::{ComparedTree, Comparison};

impl Comparison {
    /// `compare.png` and `compare.svg`.
    pub fn files(&self) -> Vec<OutputFile> {
        OutputFile::pictures("compare", &self.figure())
    }

    /// What is compared, and from which starts.
    fn heading(&self) -> String {
        let (summary, trees) = (&self.trees[0].summary, self.trees.len());
        let what = match &self.orderings {
            Some(node) => format!("{trees} order{} of the children of {node}", if trees == 1 { "" } else { "s" }),
            None => format!("{trees} tree{}", if trees == 1 { "" } else { "s" }),
        };
        let starts = format!("{} start{}", count(summary.points), if summary.points == 1 { "" } else { "s" });
        let runs = summary.runs.map(|runs| format!(" with {} runs each", count(runs))).unwrap_or_default();
        let check = summary.check.as_ref().map(|check| format!(" of check {check}")).unwrap_or_default();
        let seed = summary.seed.map(|seed| format!(", with seed {seed}")).unwrap_or_default();
        format!("{what}, from {starts}{check}{runs}{seed}")
    }

    /// The trees of the table: all of them, or the best orderings and the written one.
    fn listed(&self) -> Vec<&ComparedTree> {
        const MOST_ORDERINGS: usize = 24;
        let most = if self.orderings.is_some() { MOST_ORDERINGS } else { usize::MAX };
        let mut trees: Vec<&ComparedTree> = self.trees.iter().take(most).collect();
        trees.sort_by_key(|tree| tree.rank);
        trees
    }

    fn can_gain(&self) -> bool {
        self.trees.len() > 1
            && self.trees[0].summary.runs.is_none()
            && self.trees.iter().any(|tree| tree.summary.can_finish)
    }

    pub(super) fn introduction(&self) -> String {
        format!("{}, for up to {} s:", self.heading(), number(self.trees[0].summary.horizon))
    }

    pub(super) fn table(&self) -> Vec<Vec<String>> {
        let (first, trees) = (&self.trees[0], self.listed());
        let is_first = |tree: &ComparedTree| std::ptr::eq(tree, first);
        let column =
            |title, cell: &dyn Fn(&ComparedTree) -> String| TextColumn::new(title, trees.iter().map(|t| cell(t)));
        let against_first = |tree: &ComparedTree, starts| if is_first(tree) { String::new() } else { count(starts) };
        let mut columns = vec![match self.orderings {
            Some(_) => column("order", &|tree| format!("{}{}", tree.name, if is_first(tree) { " *" } else { "" })),
            None => column("tree", &|tree| tree.name.clone()),
        }];
        columns.extend(first.rank.map(|_| column("rank", &|tree| tree.rank.unwrap_or_default().to_string())));
        let place = |rank: Option<usize>| rank.unwrap_or_default().to_string();
        columns.extend(first.time_rank.map(|_| column("by odds", &|tree| place(tree.probability_rank))));
        columns.extend(first.time_rank.map(|_| column("by time", &|tree| place(tree.time_rank))));
        columns.extend(summary_columns(&trees.iter().map(|tree| &tree.summary).collect::<Vec<_>>()));
        columns.extend(switching_columns(&trees.iter().map(|tree| tree.switching).collect::<Vec<_>>()));
        columns.extend(contrast_columns(&trees.iter().map(|tree| tree.difference.as_ref()).collect::<Vec<_>>()));
        if self.can_gain() {
            columns.push(column("gained", &|tree| against_first(tree, tree.gained)));
            columns.push(column("lost", &|tree| against_first(tree, tree.lost)));
        }
        columns::rows(&columns)
    }

    pub(super) fn write_notes(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (first, trees) = (&self.trees[0], self.listed());
        if trees.len() < self.trees.len() {
            writeln!(f, "… and {} more, which the JSON lists", self.trees.len() - trees.len())?;
        }
        let baseline = if self.orderings.is_some() { "the written order (*)" } else { &first.name };
        writeln!(f, "\nSwitches are the mean for a run.")?;
        if self.can_gain() {
            writeln!(f, "Starts are gained and lost against {baseline}.")?;
        }
        if trees.iter().any(|tree| tree.difference.is_some()) {
            writeln!(f, "Every tree gets the same draws. Δ is against {baseline}, with its 95 % interval.")?;
        }
        first.summary.note.iter().try_for_each(|note| writeln!(f, "{note}."))?;
        if trees.iter().any(|tree| tree.summary.violated == Some(0)) {
            writeln!(f, "Runs without a violation are no proof.\n{CHECK_TRIES_MORE}")?;
        }
        let at_once =
            |tree: &ComparedTree| tree.success_curve.first().filter(|first| first[0] == 0.0).map(|first| first[1]);
        if self.orderings.is_some() && trees.iter().any(|tree| tree.rank < first.rank && at_once(tree) > at_once(first))
        {
            writeln!(
                f,
                "Some orders rank higher but succeed at once from more starts, so their Success may mean less."
            )?;
            writeln!(f, "A check with `ensures` holds every order to one goal.")?;
        }
        Ok(())
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}\n", self.introduction())?;
        table(f, &self.table())?;
        self.write_notes(f)
    }
}
