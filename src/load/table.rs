//! TOML values that know their place in the file.

use std::sync::Arc;

use toml::Spanned;
use toml::de::{DeTable, DeValue};
use toml_parser::lexer::TokenKind;

use super::advice;
use crate::error::{Error, Place, Result, Source};
use crate::expr::tensor::Tensor;
use crate::expr::{Formula, comma};
use crate::limits;

/// A value with its key.
#[derive(Clone)]
pub struct Entry<'a> {
    pub key: Formula,
    value: &'a Spanned<DeValue<'a>>,
}

pub struct Table<'a> {
    pub entries: Vec<Entry<'a>>,
}

pub fn parse(source: &Arc<Source>) -> Result<DeTable<'_>> {
    refuse_crowded(source)?;
    DeTable::parse(&source.text).map(Spanned::into_inner).map_err(|error| {
        let place = Place::new(source, error.span().unwrap_or(0..0));
        let line = source.text.lines().nth(place.line() - 1).unwrap_or("");
        place.error(error.message()).hint_if(advice::for_toml(error.message(), line))
    })
}

/// The parser takes hundreds of bytes for each item and key, so these are counted first.
fn refuse_crowded(source: &Arc<Source>) -> Result<()> {
    let (mut items, mut keys, mut dots, mut open) = (0, 0, 0, Vec::new());
    for token in toml_parser::Source::new(&source.text).lex() {
        let (kind, is_in_list) = (token.kind(), open.last() == Some(&TokenKind::LeftSquareBracket));
        match kind {
            TokenKind::Dot => dots += 1,
            TokenKind::Equals => keys += 1 + std::mem::take(&mut dots),
            TokenKind::Comma => (items, dots) = (items + usize::from(is_in_list), 0),
            TokenKind::Newline => dots = 0,
            TokenKind::LeftSquareBracket | TokenKind::LeftCurlyBracket => {
                // A list's first item has no comma before it, and a table's header counts like a list.
                items += usize::from(kind == TokenKind::LeftSquareBracket);
                open.push(kind);
            }
            TokenKind::RightSquareBracket | TokenKind::RightCurlyBracket => {
                keys += std::mem::take(&mut dots);
                open.pop();
            }
            _ => {}
        }
        let error = |most: usize, what: &str| {
            let place = Place::new(source, token.span().start()..token.span().end());
            place.error(format!("the file has more than {most} {what}, which is the limit"))
        };
        if items > limits::LIST_ITEMS {
            let hint = "a large array can come from a file, as in { file = \"A.npy\" }";
            return Err(error(limits::LIST_ITEMS, "items in lists").hint(hint));
        }
        if keys + dots + open.len() > limits::KEYS {
            return Err(error(limits::KEYS, "keys"));
        }
    }
    Ok(())
}

impl<'a> Table<'a> {
    pub fn new(table: &'a DeTable<'a>, source: &Arc<Source>) -> Self {
        let entry = |(key, value): (&Spanned<toml::de::DeString>, _)| Entry {
            key: Formula::located(key.get_ref(), Place::new(source, key.span())),
            value,
        };
        Self { entries: table.iter().map(entry).collect() }
    }

    /// Refuses any key that is not listed.
    pub fn only(self, known: &[&str]) -> Result<Self> {
        match self.entries.iter().find(|entry| !known.contains(&entry.key.text())) {
            Some(Entry { key, .. }) => {
                Err(key.error(format!("unknown key `{key}`")).suggest(key.text(), known.iter().copied()))
            }
            None => Ok(self),
        }
    }

    pub fn get(&self, key: &str) -> Option<&Entry<'a>> {
        self.entries.iter().find(|entry| entry.key.text() == key)
    }

    pub fn formula(&self, key: &str) -> Result<Option<Formula>> {
        self.get(key).map(Entry::formula).transpose()
    }

    pub fn text(&self, key: &str) -> Result<Option<Formula>> {
        self.get(key).map(Entry::text).transpose()
    }

    pub fn flag(&self, key: &str) -> Result<bool> {
        self.get(key).map_or(Ok(false), Entry::flag)
    }

    /// Each key of the table under `key`, with its value read by `read`.
    pub fn each<T>(&self, key: &str, mut read: impl FnMut(&Entry<'a>) -> Result<T>) -> Result<Vec<(Formula, T)>> {
        let entries = self.get(key).map(Entry::table).transpose()?.map_or(Vec::new(), |table| table.entries);
        entries.iter().map(|entry| Ok((entry.key.clone(), read(entry)?))).collect()
    }
}

impl<'a> Entry<'a> {
    pub fn place(&self) -> Place {
        Place::new(&self.key.place().source, self.value.span())
    }

    pub fn expected(&self, wanted: &str) -> Error {
        let found = match self.value.get_ref() {
            DeValue::String(_) => "a string",
            DeValue::Integer(_) | DeValue::Float(_) => "a number",
            DeValue::Boolean(_) => "a boolean",
            DeValue::Datetime(_) => "a date",
            DeValue::Array(_) => "a list",
            DeValue::Table(_) => "a table",
        };
        self.place().error(format!("`{}` must be {wanted}, not {found}", self.key))
    }

    pub fn is_table(&self) -> bool {
        self.value.get_ref().is_table()
    }

    pub fn is_list(&self) -> bool {
        self.value.get_ref().is_array()
    }

    pub fn table(&self) -> Result<Table<'a>> {
        let table = self.value.get_ref().as_table().ok_or_else(|| self.expected("a table"))?;
        Ok(Table::new(table, &self.key.place().source))
    }

    pub fn list(&self) -> Result<Vec<Self>> {
        let items = self.value.get_ref().as_array().ok_or_else(|| self.expected("a list"))?;
        Ok(items.iter().map(|value| Self { key: self.key.clone(), value }).collect())
    }

    pub fn flag(&self) -> Result<bool> {
        self.value.get_ref().as_bool().ok_or_else(|| self.expected("true or false"))
    }

    pub fn text(&self) -> Result<Formula> {
        let text = self.value.get_ref().as_str().ok_or_else(|| self.expected("a string"))?;
        Ok(Formula::located(text, self.place()))
    }

    /// A string, or a number or boolean as it was written: a proof needs the decimal, not its float.
    pub fn formula(&self) -> Result<Formula> {
        let text = match self.value.get_ref() {
            DeValue::String(_) => return self.text(),
            DeValue::Boolean(value) => value.to_string(),
            DeValue::Integer(number) if number.radix() == 10 => number.as_str().to_owned(),
            DeValue::Integer(number) => i128::from_str_radix(number.as_str(), number.radix())
                .map_err(|_| self.place().error("this number is out of range"))?
                .to_string(),
            DeValue::Float(number) if number.as_str().ends_with(['f', 'n']) => {
                return Err(self.place().error("numbers must be finite"));
            }
            DeValue::Float(number) => number.as_str().to_owned(),
            _ => return Err(self.expected("a number or an expression in quotes")),
        };
        Ok(Formula::located(&text, self.place()))
    }

    /// A formula, or a list of them to any depth.
    pub fn array(&self) -> Result<Formula> {
        if !self.is_list() {
            return self.formula();
        }
        let mut values = Vec::new();
        match self.plain_numbers(&mut values)? {
            Some(shape) => Ok(Formula::of_data(Tensor::decimals(&shape, values), Some(&self.place()))),
            None => self.written_out(),
        }
    }

    /// Adds the numbers of an even list of decimals that floats stand for, and gives its shape. Those need no parsing as text.
    fn plain_numbers(&self, values: &mut Vec<f64>) -> Result<Option<Vec<usize>>> {
        let text = match self.value.get_ref() {
            DeValue::Integer(number) if number.radix() == 10 => number.as_str(),
            DeValue::Float(number) => number.as_str(),
            DeValue::Array(_) => {
                let shapes =
                    self.items()?.iter().map(|item| item.plain_numbers(values)).collect::<Result<Option<Vec<_>>>>()?;
                let even = shapes.filter(|shapes| !shapes.is_empty() && shapes.iter().all(|shape| *shape == shapes[0]));
                return Ok(even.map(|shapes| [&[shapes.len()], &shapes[0][..]].concat()));
            }
            _ => return Ok(None),
        };
        Ok(Formula::float_of(text).map(|value| values.push(value)).map(|()| Vec::new()))
    }

    fn written_out(&self) -> Result<Formula> {
        if !self.is_list() {
            return self.formula();
        }
        Ok(Formula::list(&self.items()?.iter().map(Self::written_out).collect::<Result<Vec<_>>>()?, self.place()))
    }

    /// A list in which a decimal comma would not be caught by its length.
    fn items(&self) -> Result<Vec<Self>> {
        let (items, source) = (self.list()?, &self.key.place().source);
        let spans: Vec<_> = items.iter().map(|item| item.value.span()).collect();
        comma::refuse(&source.text, &spans, |span| Place::new(source, span)).map(|()| items)
    }

    pub fn formulas(&self) -> Result<Vec<Formula>> {
        self.items()?.iter().map(Self::formula).collect()
    }

    /// Whether it is a list with a list in it.
    pub fn is_nested(&self) -> bool {
        self.list().is_ok_and(|items| items.iter().any(Self::is_list))
    }

    /// The lower and the upper end of a range, or the vectors of those of a list of ranges and single values.
    pub fn ranges(&self) -> Result<[Formula; 2]> {
        if !self.is_nested() {
            return self.range();
        }
        let ends =
            |item: &Self| if item.is_list() { item.range() } else { item.formula().map(|only| [only.clone(), only]) };
        let (los, his): (Vec<_>, Vec<_>) =
            self.list()?.iter().map(|item| ends(item).map(|[lo, hi]| (lo, hi))).collect::<Result<_>>()?;
        Ok([los, his].map(|ends| Formula::list(&ends, self.place())))
    }

    fn range(&self) -> Result<[Formula; 2]> {
        match self.list()?.as_slice() {
            [lo, hi] => Ok([lo.formula()?, hi.formula()?]),
            ends => Err(self
                .place()
                .error(format!("a range is [lo, hi], but this list has {} entries", ends.len()))
                .hint("decimals take a point, as in 0.5; a discrete variable is { values = […] }")),
        }
    }
}
