//! XML as BehaviorTree.CPP reads it.
//!
//! Its parser lets `<` and `&` stand in attribute values and `--` in comments, and files rely on that.
//! So values and comments are blanked out before the strict parser sees the text, and values are read
//! from the original. The same pass refuses what would exhaust that parser.

use std::ops::Range;
use std::sync::Arc;

use crate::error::{Error, Place, Result, Source};
use crate::expr::Formula;
use crate::limits;

const MOST_ATTRIBUTES: usize = 1000;

/// The text with comments and attribute values as spaces, byte for byte.
pub fn blank_out(source: &Arc<Source>) -> Result<String> {
    let text = source.text.as_str();
    let error = |at: usize, length: usize, message: &str| Place::new(source, at..at + length).error(message);
    let after = |from: usize, end: &str| text[from..].find(end).map(|offset| from + offset + end.len());
    let (mut blanks, mut at, mut depth) = (Vec::new(), 0, 0usize);
    let mut parts = 0;
    while let Some(start) = after(at, "<").map(|next| next - 1) {
        let rest = &text[start..];
        if rest.starts_with("<!--") {
            at = after(start + 4, "-->").ok_or_else(|| error(start, 4, "this comment is not closed"))?;
            blanks.push(start..at);
        } else if rest.starts_with("<?") {
            at = after(start, "?>").ok_or_else(|| error(start, 2, "this declaration is not closed"))?;
            blanks.push(start..at);
        } else if rest.starts_with("<![CDATA[") {
            at = after(start, "]]>").unwrap_or(text.len());
        } else if rest.starts_with("<!") {
            return Err(error(start, 9, "a tree file may not have a DOCTYPE or declare an entity"));
        } else {
            let earlier = blanks.len();
            at = scan_tag(source, start, &mut blanks)?;
            parts += usize::from(!rest.starts_with("</")) + blanks.len() - earlier;
            if parts > limits::MARKUP_PARTS {
                let most = limits::MARKUP_PARTS;
                let message = format!("the file has more than {most} elements and attributes, which is the limit");
                return Err(error(start, 1, &message));
            }
            if rest.starts_with("</") {
                depth = depth.saturating_sub(1);
            } else if !text[..at].ends_with("/>") {
                depth += 1;
            }
            // <root> and <BehaviorTree> are not nodes.
            if depth > limits::NESTING + 2 {
                return Err(error(
                    start,
                    1,
                    &format!("elements nest more than {} deep, which is the limit", limits::NESTING),
                ));
            }
        }
    }
    let (mut blanked, mut done) = (String::with_capacity(text.len()), 0);
    for Range { start, end } in blanks {
        blanked.push_str(&text[done..start]);
        blanked.extend(std::iter::repeat_n(' ', end - start));
        done = end;
    }
    Ok(blanked + &text[done..])
}

/// Notes the attribute values of the tag at `start`, and returns where it ends.
fn scan_tag(source: &Arc<Source>, start: usize, values: &mut Vec<Range<usize>>) -> Result<usize> {
    let (text, mut at) = (source.text.as_str(), start);
    for _ in 0..=MOST_ATTRIBUTES {
        let Some(found) = text[at..].find(['>', '"', '\'']).map(|offset| at + offset) else { return Ok(text.len()) };
        let quote = &text[found..=found];
        if quote == ">" {
            return Ok(found + 1);
        }
        let length = text[found + 1..].find(quote);
        let length = length.ok_or_else(|| Place::new(source, found..found + 1).error("this quote is not closed"))?;
        at = found + length + 2;
        values.push(found + 1..at - 1);
    }
    let message = format!("this element has more than {MOST_ATTRIBUTES} attributes, which is the limit");
    Err(Place::new(source, start..start + 1).error(message))
}

/// Parses what [`blank_out`] made of `source`.
pub fn parse<'a>(blanked: &'a str, source: &Arc<Source>) -> Result<roxmltree::Document<'a>> {
    roxmltree::Document::parse(blanked).map_err(|error| malformed(&error, blanked, source))
}

fn malformed(error: &roxmltree::Error, blanked: &str, source: &Arc<Source>) -> Error {
    use roxmltree::Error::{UnclosedRootNode, UnexpectedEndOfStream};
    let position = error.pos();
    let line: usize = blanked.split_inclusive('\n').take(position.row as usize - 1).map(str::len).sum();
    let column: usize = blanked[line..].chars().take(position.col as usize - 1).map(char::len_utf8).sum();
    let is_cut_short = matches!(error, UnclosedRootNode | UnexpectedEndOfStream);
    let at = if is_cut_short { blanked.trim_end().len().saturating_sub(1) } else { line + column };
    let reason = error.to_string().replace(&format!(" at {position}"), "");
    let text = blanked[line..].lines().next().unwrap_or("");
    let hint = match () {
        () if text.contains('\0') => Some("save the file as UTF-8, not UTF-16"),
        () if text.contains(['“', '”', '„', '‘', '’']) => {
            Some("use straight quotes (\") in place of curly ones")
        }
        () => text.contains('\u{a0}').then_some("this line has a no-break space: type a plain one"),
    };
    Place::new(source, at..at + 1).error(format!("malformed XML: {reason}")).hint_if(hint)
}

/// An attribute's value, with its references to characters replaced. Any other `&` stands for itself.
pub fn value(attribute: roxmltree::Attribute, source: &Arc<Source>) -> Formula {
    let end = attribute.range().end - 1;
    let range = end - attribute.value().len()..end;
    let mut pieces = source.text[range.clone()].split('&');
    let mut text = pieces.next().unwrap_or("").to_owned();
    for piece in pieces {
        let (character, rest) =
            piece.split_once(';').and_then(|(name, rest)| Some((character(name)?, rest))).unwrap_or(('&', piece));
        text.push(character);
        text.push_str(rest);
    }
    Formula::located(&text, Place::new(source, range))
}

fn character(name: &str) -> Option<char> {
    match (name, name.strip_prefix("#x"), name.strip_prefix('#')) {
        ("lt", ..) => Some('<'),
        ("gt", ..) => Some('>'),
        ("amp", ..) => Some('&'),
        ("quot", ..) => Some('"'),
        ("apos", ..) => Some('\''),
        (_, Some(hex), _) => char::from_u32(u32::from_str_radix(hex, 16).ok()?),
        (_, _, decimal) => char::from_u32(decimal?.parse().ok()?),
    }
}
