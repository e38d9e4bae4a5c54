//! Parses a formula into a syntax tree. Tree notation uses the same grammar.

use std::ops::Range;

use super::lexer::{KEYWORDS, Token, tokens};
use super::{Binary, Formula, comma};
use crate::error::{Error, Result};
use crate::limits;

pub use super::lexer::is_name;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Relation {
    Less,
    AtMost,
    Greater,
    AtLeast,
    Equal,
    Unequal,
}

/// A piece of syntax. Numbers and names are read from the formula through `span`.
#[derive(Clone, Debug)]
pub struct Syntax {
    pub form: Form,
    pub parts: Vec<Syntax>,
    pub span: Range<usize>,
    depth: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Form {
    Number(Range<usize>),
    Name(Range<usize>),
    Call(Range<usize>),
    /// The text between two quotes.
    Quoted(Range<usize>),
    /// The whole of a formula that holds an array of numbers.
    Data,
    List,
    /// An array, and then its indices.
    Index,
    MatrixProduct,
    Negate,
    Not,
    And,
    Or,
    Arithmetic(Binary),
    /// One relation between each pair of neighbouring parts.
    Compare(Vec<Relation>),
}

impl Syntax {
    /// Where each name stands that is not called.
    pub fn names(&self) -> Vec<Range<usize>> {
        match &self.form {
            Form::Name(span) => vec![span.clone()],
            _ => self.parts.iter().flat_map(Self::names).collect(),
        }
    }

    /// Where each name stands that is called.
    pub fn calls(&self) -> Vec<Range<usize>> {
        let own = if let Form::Call(span) = &self.form { Some(span.clone()) } else { None };
        own.into_iter().chain(self.parts.iter().flat_map(Self::calls)).collect()
    }
}

pub fn spans(parts: &[Syntax]) -> Vec<Range<usize>> {
    parts.iter().map(|part| part.span.clone()).collect()
}

/// The hint for a call with too many `arguments`, if a decimal comma may be why.
pub fn surplus_hint(formula: &Formula, arguments: &[Syntax]) -> Option<&'static str> {
    comma::find(formula.text(), &spans(arguments)).map(|_| comma::DECIMAL_POINT)
}

const OR: u8 = 1;
const AND: u8 = 2;
const COMPARE: u8 = 3;
const SUM: u8 = 4;
const PRODUCT: u8 = 5;
const POWER: u8 = 6;

fn relation(token: Token) -> Option<Relation> {
    Some(match token {
        Token::Symbol("<") => Relation::Less,
        Token::Symbol("<=") => Relation::AtMost,
        Token::Symbol(">") => Relation::Greater,
        Token::Symbol(">=") => Relation::AtLeast,
        Token::Symbol("==") => Relation::Equal,
        Token::Symbol("!=") => Relation::Unequal,
        _ => return None,
    })
}

fn infix(token: Token) -> Option<(u8, Form)> {
    Some(match token {
        Token::Symbol("or") => (OR, Form::Or),
        Token::Symbol("and") => (AND, Form::And),
        Token::Symbol("+") => (SUM, Form::Arithmetic(Binary::Add)),
        Token::Symbol("-") => (SUM, Form::Arithmetic(Binary::Sub)),
        Token::Symbol("*") => (PRODUCT, Form::Arithmetic(Binary::Mul)),
        Token::Symbol("/") => (PRODUCT, Form::Arithmetic(Binary::Div)),
        Token::Symbol("@") => (PRODUCT, Form::MatrixProduct),
        Token::Symbol("^") => (POWER, Form::Arithmetic(Binary::Pow)),
        _ => (COMPARE, Form::Compare(vec![relation(token)?])),
    })
}

pub fn too_deep() -> Error {
    Error::new(format!("this is nested more than {} deep, which is the limit", limits::NESTING))
}

pub fn parse(formula: &Formula) -> Result<Syntax> {
    if formula.data().is_some() {
        return Ok(Syntax { form: Form::Data, parts: Vec::new(), span: 0..formula.text().len(), depth: 1 });
    }
    let mut parser = Parser { formula, tokens: tokens(formula)?, next: 0, nesting: 0 };
    let syntax = parser.expression(OR)?;
    match parser.peek() {
        Token::End => Ok(syntax),
        _ => Err(parser.unexpected("an operator")),
    }
}

struct Parser<'a> {
    formula: &'a Formula,
    tokens: Vec<(Token, Range<usize>)>,
    next: usize,
    nesting: usize,
}

impl Parser<'_> {
    fn peek(&self) -> Token {
        self.tokens[self.next].0
    }

    fn span(&self) -> Range<usize> {
        self.tokens[self.next].1.clone()
    }

    fn take(&mut self, symbol: &'static str) -> bool {
        let found = self.peek() == Token::Symbol(symbol);
        self.next += usize::from(found);
        found
    }

    fn unexpected(&self, wanted: &str) -> Error {
        let found = match self.peek() {
            Token::End => "the end".to_owned(),
            _ => format!("`{}`", &self.formula.text()[self.span()]),
        };
        let error = self.formula.part(self.span()).error(format!("expected {wanted}, found {found}"));
        error.hint_if(self.advice())
    }

    /// The habit that is likely to have put the next token here.
    fn advice(&self) -> Option<&'static str> {
        let (before, before_span) = &self.tokens[self.next.checked_sub(1)?];
        let after = self.tokens.get(self.next + 1).map(|token| token.0);
        let words = [before_span.clone(), self.span()].map(|span| &self.formula.text()[span]);
        let is_misspelt = |word: &&str| !KEYWORDS.contains(word) && KEYWORDS.contains(&&*word.to_lowercase());
        Some(match (*before, self.peek(), after) {
            _ if words.iter().any(is_misspelt) => "write `and`, `or` and `not` in small letters",
            _ if words[1] == "if" => "write `if(condition, a, b)`",
            _ if words == ["<", ">"] => "write `!=`",
            (Token::Number, Token::Symbol(","), Some(Token::Number)) => comma::DECIMAL_POINT,
            (Token::Number, Token::Name, _) if ["s", "ms"].contains(&words[1]) => {
                "a time is in seconds, with no unit; write `*` to multiply"
            }
            (Token::Number, Token::Name | Token::Symbol("("), _) | (Token::Symbol(")"), Token::Symbol("("), _) => {
                "write `*` to multiply, as in `2 * x`"
            }
            _ => return None,
        })
    }

    /// Closes a piece of syntax that began at `start` and ends with the last token taken.
    fn node(&self, form: Form, parts: Vec<Syntax>, start: usize) -> Result<Syntax> {
        let span = start..self.tokens[self.next - 1].1.end;
        let depth = 1 + parts.iter().map(|part| part.depth).max().unwrap_or(0);
        if depth > limits::NESTING {
            return Err(too_deep().at(&self.formula.part(self.tokens[self.next - 1].1.clone())));
        }
        Ok(Syntax { form, parts, span, depth })
    }

    /// Parses operators that bind at least as tightly as `loosest`.
    fn expression(&mut self, loosest: u8) -> Result<Syntax> {
        self.nesting += 1;
        if self.nesting > limits::NESTING {
            return Err(too_deep().at(&self.formula.part(self.span())));
        }
        let start = self.span().start;
        let mut left = self.operand()?;
        while let Some((level, mut form)) = infix(self.peek()).filter(|(level, _)| *level >= loosest) {
            self.next += 1;
            let mut parts = vec![left, self.expression((level + 1).min(POWER))?];
            while let (Form::Compare(relations), Some(next)) = (&mut form, relation(self.peek())) {
                self.next += 1;
                relations.push(next);
                self.refuse_many(&parts)?;
                parts.push(self.expression(SUM)?);
            }
            left = self.node(form, parts, start)?;
        }
        self.nesting -= 1;
        Ok(left)
    }

    fn operand(&mut self) -> Result<Syntax> {
        let (token, span) = (self.peek(), self.span());
        let start = span.start;
        if !matches!(token, Token::Number | Token::Name | Token::Quoted | Token::Symbol("(" | "[" | "-" | "+" | "not"))
        {
            return Err(self.unexpected("a number or a name"));
        }
        self.next += 1;
        let (form, parts) = match token {
            Token::Number => (Form::Number(span), Vec::new()),
            Token::Name if self.take("(") => (Form::Call(span), self.items(")")?),
            Token::Symbol("[") => (Form::List, self.items("]")?),
            Token::Name => (Form::Name(span), Vec::new()),
            Token::Quoted => (Form::Quoted(span.start + 1..span.end - 1), Vec::new()),
            Token::Symbol("-") => (Form::Negate, vec![self.expression(POWER)?]),
            Token::Symbol("not") => (Form::Not, vec![self.expression(COMPARE)?]),
            Token::Symbol("+") => return self.expression(POWER),
            _ => {
                let inner = self.expression(OR)?;
                return if self.take(")") { self.indexed(inner, start) } else { Err(self.unexpected("`)`")) };
            }
        };
        let operand = self.node(form, parts, start)?;
        self.indexed(operand, start)
    }

    /// `array` with any indices that follow it.
    fn indexed(&mut self, mut array: Syntax, start: usize) -> Result<Syntax> {
        while self.take("[") {
            let parts = [array].into_iter().chain(self.items("]")?).collect();
            array = self.node(Form::Index, parts, start)?;
        }
        Ok(array)
    }

    /// Refuses one more item after these, long before a list would fill the memory.
    fn refuse_many(&self, items: &[Syntax]) -> Result<()> {
        if items.len() < limits::COMPUTED_ELEMENTS {
            return Ok(());
        }
        let message = format!("this has more than {} items, which is the limit", limits::COMPUTED_ELEMENTS);
        Err(self.formula.part(self.span()).error(message).hint("a large array of numbers can come from a file"))
    }

    /// Expressions between commas, up to the bracket that `closes` them.
    fn items(&mut self, closes: &'static str) -> Result<Vec<Syntax>> {
        let mut items = Vec::new();
        while !self.take(closes) {
            self.refuse_many(&items)?;
            items.push(self.expression(OR)?);
            if !self.take(",") && self.peek() != Token::Symbol(closes) {
                return Err(self.unexpected(&format!("`,` or `{closes}`")));
            }
        }
        Ok(items)
    }
}
