//! The syntax of BehaviorTree.CPP's scripts.

use std::ops::Range;

use crate::error::{Error, Result};
use crate::expr::Formula;
use crate::expr::syntax::too_deep;
use crate::limits;

/// Longer ones first, so that `<=` is not read as `<`.
#[rustfmt::skip]
const SYMBOLS: [&str; 29] = [
    ":=", "+=", "-=", "*=", "/=", "==", "!=", "<=", ">=", "&&", "||", "..",
    "=", "<", ">", "+", "-", "*", "/", "&", "|", "^", "~", "!", "?", ":", ";", "(", ")",
];
const ASSIGNMENTS: [&str; 6] = [":=", "=", "+=", "-=", "*=", "/="];
const COMPARISONS: &[&str] = &["==", "!=", "<", "<=", ">", ">="];
/// Infix operators, from the loosest to the tightest.
const LEVELS: [&[&str]; 7] = [&["||"], &["&&"], COMPARISONS, &["|", "^"], &["&"], &["+", "-", ".."], &["*", "/"]];

#[derive(Clone, Debug, PartialEq)]
pub enum ScriptForm {
    /// The digits of an unsigned decimal.
    Number(String),
    Bool(bool),
    Text(String),
    Name(String),
    /// With one part a prefix, with two an infix, and with three `?:`.
    Operator(&'static str),
    /// One relation between each two parts.
    Compare(Vec<&'static str>),
}

#[derive(Clone, Debug)]
pub struct ScriptTerm {
    pub form: ScriptForm,
    pub parts: Vec<ScriptTerm>,
    /// Of the atom or the operator.
    pub span: Range<usize>,
    height: usize,
}

pub struct Statement {
    /// The name that is assigned. `x += 1` is read as `x = x + 1`.
    pub target: Option<ScriptTerm>,
    pub value: ScriptTerm,
    /// Whether it assigns with `:=`, which needs no entry to exist.
    pub creates: bool,
}

/// At least one statement.
pub fn parse(code: &Formula) -> Result<Vec<Statement>> {
    if code.text().len() > limits::SCRIPT_BYTES {
        return Err(
            code.error(format!("this script is longer than {} bytes, which is the limit", limits::SCRIPT_BYTES))
        );
    }
    let mut parser = ScriptParser { code, tokens: tokens(code)? };
    parser.tokens.reverse();
    let mut statements = vec![parser.statement()?];
    while !parser.tokens.is_empty() {
        parser.expect(";")?;
        if parser.tokens.last().is_some_and(|next| next.form != ScriptForm::Operator(";")) {
            statements.push(parser.statement()?);
        }
    }
    Ok(statements)
}

fn tokens(code: &Formula) -> Result<Vec<ScriptTerm>> {
    let (text, mut found) = (code.text(), Vec::new());
    let mut rest = text.trim_start();
    while let Some(first) = rest.chars().next() {
        let start = text.len() - rest.len();
        let error = |length: usize, message: String| code.part(start..start + length).error(message);
        let (form, length) = if let Some(symbol) = SYMBOLS.iter().find(|symbol| rest.starts_with(**symbol)) {
            (ScriptForm::Operator(symbol), symbol.len())
        } else if first == '\'' || first == '"' {
            let end = rest[1..].find(first).ok_or_else(|| error(1, "this string is not closed".to_owned()))?;
            (ScriptForm::Text(rest[1..=end].to_owned()), end + 2)
        } else if first.is_ascii_digit() {
            let word = &rest[..number_length(rest)];
            let digits = match word.strip_prefix("0x").or(word.strip_prefix("0X")) {
                Some(hex) => u64::from_str_radix(hex, 16).ok().map(|value| value.to_string()),
                None => word.parse::<f64>().is_ok().then(|| word.to_owned()),
            };
            (
                ScriptForm::Number(digits.ok_or_else(|| error(word.len(), format!("`{word}` is not a number")))?),
                word.len(),
            )
        } else if first.is_alphabetic() || first == '_' || first == '@' {
            let ends = |(at, c): &(usize, char)| *at > 0 && !c.is_alphanumeric() && *c != '_';
            let word = &rest[..rest.char_indices().find(ends).map_or(rest.len(), |end| end.0)];
            (word.parse().map_or_else(|_| ScriptForm::Name(word.to_owned()), ScriptForm::Bool), word.len())
        } else {
            let error = error(first.len_utf8(), format!("{first:?} has no meaning in a script"));
            return Err(error.hint_if(match first {
                ',' => Some("decimals take a point, and `;` parts the statements"),
                _ => (!first.is_ascii()).then_some("BehaviorTree.CPP reads only plain signs, such as <=, - and '"),
            }));
        };
        found.push(ScriptTerm { form, parts: Vec::new(), span: start..start + length, height: 0 });
        rest = rest[length..].trim_start();
    }
    Ok(found)
}

fn number_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let belongs = |at: &usize| match bytes[*at] {
        b'.' => bytes.get(at + 1) != Some(&b'.'),
        b'+' | b'-' => matches!(bytes[at - 1], b'e' | b'E') && !matches!(bytes[1], b'x' | b'X'),
        byte => byte.is_ascii_alphanumeric(),
    };
    (0..bytes.len()).take_while(belongs).count()
}

struct ScriptParser<'a> {
    code: &'a Formula,
    /// The next one is last.
    tokens: Vec<ScriptTerm>,
}

impl ScriptParser<'_> {
    fn take(&mut self, symbols: &[&str]) -> Option<(&'static str, Range<usize>)> {
        let ScriptForm::Operator(symbol) = self.tokens.last()?.form else { return None };
        self.tokens.pop_if(|_| symbols.contains(&symbol)).map(|token| (symbol, token.span))
    }

    fn expected(&self, wanted: &str) -> Error {
        match self.tokens.last() {
            Some(ScriptTerm { form: ScriptForm::Operator(symbol), span, .. }) if ASSIGNMENTS.contains(symbol) => {
                self.code.part(span.clone()).error("an assignment inside an expression cannot be modelled")
            }
            Some(token) => self.code.part(token.span.clone()).error(format!("expected {wanted} in this script")),
            None => self.code.error(format!("this script ends where {wanted} should follow")),
        }
    }

    fn expect(&mut self, symbol: &str) -> Result<()> {
        self.take(&[symbol]).map(drop).ok_or_else(|| self.expected(&format!("`{symbol}`")))
    }

    fn join(&self, form: ScriptForm, parts: Vec<ScriptTerm>, span: Range<usize>) -> Result<ScriptTerm> {
        let height = 1 + parts.iter().map(|part| part.height).max().unwrap_or(0);
        if height > limits::NESTING {
            Err(too_deep().at(&self.code.part(span)))
        } else {
            Ok(ScriptTerm { form, parts, span, height })
        }
    }

    fn statement(&mut self) -> Result<Statement> {
        let first = self.expression(0)?;
        let Some((symbol, span)) = self.take(&ASSIGNMENTS) else {
            return Ok(Statement { target: None, value: first, creates: false });
        };
        let mut value = self.expression(0)?;
        if !matches!(first.form, ScriptForm::Name(_)) {
            return Err(self.code.part(span).error("only a blackboard entry can be assigned"));
        }
        if !matches!(symbol, ":=" | "=") {
            value = self.join(ScriptForm::Operator(&symbol[..1]), vec![first.clone(), value], span)?;
        }
        Ok(Statement { target: Some(first), value, creates: symbol == ":=" })
    }

    fn expression(&mut self, depth: usize) -> Result<ScriptTerm> {
        let condition = self.infix(0, depth)?;
        let Some((symbol, span)) = self.take(&["?"]) else { return Ok(condition) };
        let yes = self.expression(depth + 1)?;
        self.expect(":")?;
        let no = self.expression(depth + 1)?;
        self.join(ScriptForm::Operator(symbol), vec![condition, yes, no], span)
    }

    /// Operators of `LEVELS[loosest]` and tighter.
    fn infix(&mut self, loosest: usize, depth: usize) -> Result<ScriptTerm> {
        let mut left = self.operand(depth)?;
        for (level, symbols) in LEVELS.into_iter().enumerate().skip(loosest).rev() {
            while let Some((symbol, span)) = self.take(symbols) {
                let (mut parts, mut relations) = (vec![left, self.infix(level + 1, depth + 1)?], vec![symbol]);
                while let Some((symbol, _)) = self.take(if symbols == COMPARISONS { symbols } else { &[] }) {
                    relations.push(symbol);
                    parts.push(self.infix(level + 1, depth + 1)?);
                }
                let form =
                    if symbols == COMPARISONS { ScriptForm::Compare(relations) } else { ScriptForm::Operator(symbol) };
                left = self.join(form, parts, span)?;
            }
        }
        Ok(left)
    }

    fn operand(&mut self, depth: usize) -> Result<ScriptTerm> {
        if depth > limits::NESTING {
            return Err(too_deep().at(self.code.place()));
        }
        if let Some((symbol, span)) = self.take(&["-", "!", "~"]) {
            let operand = self.operand(depth + 1)?;
            return self.join(ScriptForm::Operator(symbol), vec![operand], span);
        }
        if self.take(&["("]).is_some() {
            let inner = self.expression(depth + 1)?;
            return self.expect(")").map(|()| inner);
        }
        self.tokens
            .pop_if(|token| !matches!(token.form, ScriptForm::Operator(_)))
            .ok_or_else(|| self.expected("a value"))
    }
}
