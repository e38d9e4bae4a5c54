//! The variables that a free tree file needs and the model does not declare.
//!
//! Entries that are compared with or copied to each other share their values: every constant that any of them meets,
//! and enough others to tell the entries apart, in each gap between those constants where their order is tested. No
//! script can tell a real value from one of these. Arithmetic can, so such an entry gets a range, and a warning.

use indexmap::{IndexMap, IndexSet};

use super::comparisons::{Comparand, compared_entries};
use super::survey::{Access, How};
use super::types::number;
use super::{Direction, Expanded, Key, PortKind, XmlForm, in_braces, is_constant_name};
use crate::error::{Error, Place, Result};
use crate::expr::Formula;
use crate::model::{Leaf, ModelBuilder, Variable};

/// The number that stands for the first string. Users' own constants tend to be small.
const FIRST_WORD: usize = 101;
/// The size of an entry that takes part in arithmetic.
const LARGEST: &str = "1e6";

/// What may give a state variable that stands for an undeclared entry a new value, beside the tree's scripts.
#[derive(Clone, Debug, Default)]
pub struct Unbound {
    /// Whether the application may, between any two ticks.
    pub is_given: bool,
    /// If it is continuous, the disturbance that supplies its new values.
    pub source: Option<String>,
}

/// One entry, or several that have one name in the model.
#[derive(Clone)]
struct Undeclared {
    place: Place,
    partners: IndexSet<String>,
    words: IndexSet<String>,
    numbers: IndexSet<String>,
    is_tested: bool,
    is_ordered: bool,
    is_computed: bool,
    setting: Option<PortKind>,
    positions: usize,
    /// Written by a script or a built-in node; or perhaps through a port; or surely so.
    is_written: bool,
    has_port: bool,
    has_output: bool,
    is_watched: bool,
    is_at_root: bool,
    /// Whether a run may read it before the tree has written it.
    is_read_first: bool,
}

/// What is added to a model for its free tree files.
#[derive(Default)]
pub struct Completion {
    pub constants: Vec<(Formula, Formula)>,
    pub state: Vec<(Formula, Variable)>,
    pub disturbances: Vec<(Formula, Variable)>,
    /// By the names of state variables.
    pub unbound: IndexMap<String, Unbound>,
    /// The IDs of the leaves that have no table.
    pub leaves: IndexSet<String>,
    /// What had to be guessed.
    pub warnings: Vec<Error>,
    entries: IndexMap<String, Undeclared>,
    /// Every name of the model, and whether it is that of a constant.
    names: IndexMap<String, bool>,
}

impl Completion {
    pub fn of(written: &ModelBuilder) -> Result<Self> {
        let mut completion = Self::default();
        let constants = written.params.iter().chain(&written.defines).map(|each| (&each.0, true));
        let variables = written.state.iter().chain(&written.disturbances).map(|each| &each.0);
        let others = variables.chain(written.inputs.iter().map(|each| &each.0)).map(|name| (name, false));
        completion.names = constants.chain(others).map(|(name, is_constant)| (name.to_string(), is_constant)).collect();
        for form in written.trees.iter().filter_map(|tree| tree.1.file()).filter(|form| form.free.is_some()) {
            completion.add_tree(form, &written.leaves)?;
        }
        let mut done = IndexSet::new();
        for name in completion.entries.clone().into_keys() {
            let first = done.len();
            done.insert(name);
            for at in first.. {
                let Some(member) = done.get_index(at) else { break };
                done.extend(completion.entries[member].partners.clone());
            }
            completion.declare(&done[first..].iter().cloned().collect::<Vec<_>>());
        }
        Ok(completion)
    }

    fn add_tree(&mut self, form: &XmlForm, leaves: &[Leaf]) -> Result<()> {
        let (expanded, root) = Expanded::of(form)?;
        let survey = &expanded.survey;
        let tables: IndexMap<&str, &Leaf> = leaves.iter().map(|leaf| (leaf.name.text(), leaf)).collect();
        let table_at = |element: &super::Element| element.names().find_map(|name| tables.get(name).copied());
        let unbound =
            survey.leaves.iter().map(|leaf| leaf.1).filter(|leaf| leaf.children.is_empty() && table_at(leaf).is_none());
        self.leaves.extend(unbound.map(|leaf| leaf.id.to_string()));

        let compared = compared_entries(&expanded, &root);
        let is_given = |key: &Key| survey.accesses(key).iter().any(|access| access.changes() || access.may_give());
        // By convention an enum value is in capitals. It is only read, and only to be compared, assigned or passed on.
        let is_enum = |key: &Key| {
            let is_read = survey.accesses(key).iter().all(|access| match access.how {
                How::Read => true,
                How::Port(_, None | Some(Direction::Input)) => key.board == 0,
                _ => false,
            });
            let meets_entry = |other: &Comparand| matches!(other, Comparand::Entry(_));
            is_constant_name(&key.name) && is_read && compared[key].with.iter().all(meets_entry)
        };
        let name_of = |key: &Key| {
            let (plain, own) = (survey.key_name(&key.name), expanded.boards.qualified_name(key));
            let has_own =
                key.board > 0 && (self.names.contains_key(&own) || (is_given(key) && !self.names.contains_key(&plain)));
            if has_own { own } else { plain }
        };
        // What a leaf's table assigns must be declared, since only the model knows its values.
        let is_assigned = |key: &Key| {
            let through_port = |access: &Access| matches!((&access.how, table_at(access.element)), (How::Port(port, _), Some(leaf)) if leaf.assigns(port).is_some());
            survey.accesses(key).iter().any(through_port)
                || leaves.iter().any(|leaf| leaf.assigns(&name_of(key)).is_some())
        };
        let is_undeclared = |key: &Key| {
            let has_value = key.board == 0 || is_given(key) || compared[key].setting.is_some();
            has_value
                && in_braces(&key.name).is_none()
                && !(self.names.contains_key(&name_of(key)) || is_enum(key) || is_assigned(key))
        };
        for (key, uses) in compared.iter().filter(|each| is_undeclared(each.0)) {
            let (name, accesses) = (name_of(key), survey.accesses(key));
            let any = |test: fn(&Access) -> bool| accesses.iter().any(test);
            let place = accesses.first().map_or(&form.place, |first| &first.place);
            let entry = self.entries.entry(name).or_insert_with(|| Undeclared::at(place));
            entry.is_ordered |= uses.is_ordered;
            (entry.setting, entry.positions) = (entry.setting.or(uses.setting), entry.positions.max(uses.positions));
            entry.is_written |= any(|access| access.changes());
            entry.has_port |= any(|access| access.may_give() && !access.changes());
            entry.has_output |=
                any(|access| matches!(access.how, How::Port(_, Some(Direction::Output | Direction::Both))));
            entry.is_watched |= any(|access| matches!(access.how, How::Input(PortKind::Entry)));
            entry.is_at_root |= key.board == 0;
            entry.is_read_first |=
                any(|access| matches!(access.how, How::Read | How::Input(_)) && !access.follows_write);
            for other in &uses.with {
                match other {
                    Comparand::Entry(other) if is_undeclared(other) => _ = entry.partners.insert(name_of(other)),
                    Comparand::Entry(other) => match self.names.get(&name_of(other)) {
                        Some(true) if is_enum(other) => _ = entry.words.insert(name_of(other)),
                        None if is_enum(other) => _ = entry.words.insert(name_of(other)),
                        Some(_) => entry.is_computed = true,
                        None => {}
                    },
                    Comparand::Word(word) => _ = entry.words.insert(word.clone()),
                    Comparand::Number(digits) => _ = entry.numbers.insert(digits.clone()),
                    Comparand::Truth => entry.is_tested = true,
                    Comparand::Computed => entry.is_computed = true,
                }
            }
        }
        Ok(())
    }

    /// The first of `stem`, `stem_2`, … that names nothing.
    fn unused(&self, stem: &str) -> String {
        let is_used = |name: &String| {
            self.names.contains_key(name)
                || self.entries.iter().any(|(own, entry)| own == name || entry.words.contains(name))
        };
        let mut names = [stem.to_owned()].into_iter().chain((2..).map(|count| format!("{stem}_{count}")));
        names.find(|name| !is_used(name)).unwrap_or_default()
    }

    /// Gives a string its number, unless it has one, and returns its name.
    fn word(&mut self, name: String, place: &Place) -> String {
        if !self.names.contains_key(&name) && !self.entries.contains_key(&name) {
            let value = (FIRST_WORD + self.constants.len()).to_string();
            self.constants.push((Formula::located(&name, place.clone()), Formula::located(&value, place.clone())));
            self.names.insert(name.clone(), true);
        }
        name
    }

    /// Declares entries that share their values.
    fn declare(&mut self, class: &[String]) {
        let members: Vec<Undeclared> = class.iter().map(|name| self.entries[name].clone()).collect();
        let Some(place) = members.first().map(|first| &first.place) else { return };
        let words: IndexSet<String> = members.iter().flat_map(|each| each.words.clone()).collect();
        let words: Vec<String> = words.into_iter().map(|word| self.word(word, place)).collect();
        let setting = members.iter().find_map(|each| each.setting);
        // An enum value may really be one of those numbers, or lie between two.
        let is_mixed = !words.is_empty() && members.iter().any(|each| each.is_tested || !each.numbers.is_empty());
        let values = match members.iter().any(|each| each.is_computed) {
            true => None,
            false => Some(self.values(&members, words, place)),
        };
        for (name, entry) in class.iter().zip(&members) {
            let located = |text: &str| Formula::located(text, entry.place.clone());
            let is_given = entry.is_at_root && !entry.is_written && !entry.has_output;
            let is_unknown = is_given || entry.has_port || entry.is_read_first;
            let variable = match &values {
                Some(values) => Variable::values(values.iter().map(|value| located(value))),
                None => Variable::range(located(&format!("-{LARGEST}")), located(LARGEST)),
            };
            let assumed = match &values {
                Some(values) if is_mixed => Some(format!("one of the different values {}", values.join(", "))),
                Some(values) if setting.is_some() && (is_given || entry.has_port) => Some(values.join(" or ")),
                None if is_unknown => Some(format!("a number within ±{LARGEST}")),
                _ => None,
            };
            self.warnings.extend(assumed.map(|values| {
                let error =
                    entry.place.error(format!("the model does not declare `{name}`, so it is taken to be {values}"));
                error.hint("declare it under [params], [state] or [disturbance]")
            }));
            match values.as_deref() {
                Some([only]) if setting.is_some() && !entry.is_written && entry.positions == 0 => {
                    self.constants.push((located(name), located(only)))
                }
                _ if is_given && !entry.has_port && !entry.is_watched => {
                    self.disturbances.push((located(name), variable))
                }
                _ => {
                    let source = (values.is_none() && (is_given || entry.has_port))
                        .then(|| self.unused(&format!("{name}_given")));
                    self.disturbances.extend(source.iter().map(|source| (located(source), variable.clone())));
                    if entry.positions == 0 && (is_given || entry.has_port) {
                        self.unbound.insert(name.clone(), Unbound { is_given, source });
                    }
                    // Where no run can read its first value, any will do.
                    let start = values.as_ref().map_or("0", |values| &values[0]);
                    let is_pinned = is_given || entry.positions > 0 || !entry.is_read_first;
                    self.state.push((located(name), if is_pinned { variable.start(located(start)) } else { variable }));
                }
            }
        }
    }

    /// The values of a class without arithmetic. The first is the nominal one.
    fn values(&mut self, members: &[Undeclared], words: Vec<String>, place: &Place) -> Vec<String> {
        let any = |test: fn(&Undeclared) -> bool| members.iter().any(test);
        let positions = members.iter().map(|each| each.positions).max().unwrap_or(0);
        let mut numbers: Vec<String> = (0..positions).map(|position| position.to_string()).collect();
        numbers.extend(members.iter().flat_map(|each| each.numbers.clone()));
        if any(|each| each.is_tested)
            || (numbers.is_empty() && words.is_empty() && members.len() == 1 && members[0].setting.is_none())
        {
            if numbers.is_empty() && words.is_empty() && any(|each| each.partners.is_empty() || each.is_tested) {
                return vec!["false".to_owned(), "true".to_owned()];
            }
            numbers.extend(["0", "1"].map(str::to_owned));
        }
        let mut numbers: Vec<(f64, String)> =
            numbers.into_iter().filter_map(|text| Some((number(&text)? + 0.0, text))).collect();
        numbers.sort_by(|a, b| a.0.total_cmp(&b.0));
        numbers.dedup_by_key(|each| each.0);
        let constants = numbers.iter().map(|each| each.1.clone());
        match members.iter().find_map(|each| each.setting) {
            Some(kind) if numbers.is_empty() => {
                return vec![if kind == PortKind::Millis { "1000" } else { "1" }.to_owned()];
            }
            Some(_) => return constants.collect(),
            None if positions > 0 => return constants.collect(),
            None => {}
        }
        let others = if any(|each| each.is_read_first || each.has_port) { members.len() } else { 0 };
        if numbers.is_empty() {
            let other = |count: usize| {
                // Each class may use the same ones.
                let name = if count == 1 { "other".to_owned() } else { format!("other_{count}") };
                let is_ours = self.constants.iter().any(|each| each.0.text() == name) && !words.contains(&name);
                let name = if is_ours { name } else { self.unused(&name) };
                self.word(name, place)
            };
            let others: Vec<String> = (1..=others.max(words.is_empty().into())).map(other).collect();
            return [others, words].concat();
        }
        let (lowest, highest) = (numbers[0].0, numbers[numbers.len() - 1].0);
        let mut spare: Vec<f64> = (1..=others).map(|step| highest.floor() + step as f64).collect();
        if any(|each| each.is_ordered) {
            spare.extend((1..=others).map(|step| lowest.ceil() - step as f64));
            for (low, high) in numbers.windows(2).map(|pair| (pair[0].0, pair[1].0)) {
                let has_room = low.floor() + (others as f64) < high;
                let between = |step: f64| {
                    if has_room { low.floor() + step } else { low + (high - low) * step / (others + 1) as f64 }
                };
                spare.extend((1..=others).map(|step| between(step as f64)));
            }
        }
        constants.chain(spare.iter().map(f64::to_string)).chain(words).collect()
    }
}

impl Undeclared {
    fn at(place: &Place) -> Self {
        Self {
            place: place.clone(),
            partners: IndexSet::new(),
            words: IndexSet::new(),
            numbers: IndexSet::new(),
            is_tested: false,
            is_ordered: false,
            is_computed: false,
            setting: None,
            positions: 0,
            is_written: false,
            has_port: false,
            has_output: false,
            is_watched: false,
            is_at_root: false,
            is_read_first: false,
        }
    }
}
