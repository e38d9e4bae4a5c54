//! Hints for the usual ways in which a model file fails to be TOML, and a path to name a file.

use std::path::Path;

use crate::error::Error;
use crate::expr::comma::DECIMAL_POINT;

const BACKSLASH: &str = "write a path with `/`: outside single quotes, a backslash begins an escape";

/// What is likely to mend the `line` on which the parser gave this `message`.
pub fn for_toml(message: &str, line: &str) -> Option<&'static str> {
    let (key, value) = line.split_once('=').unwrap_or((line, ""));
    let is_special_space = |c: char| (c.is_whitespace() && !c.is_ascii()) || "\u{200b}\u{feff}".contains(c);
    // Inside a list, a comma between digits is as likely a separator.
    let mut outside_lists = value.split('[').filter_map(|piece| piece.rsplit(']').next());
    Some(match () {
        () if line.starts_with("```") => "remove the Markdown fences (```) around the model",
        () if line.contains('\0') => "save the file as UTF-8, not UTF-16",
        () if line.contains('\r') => "save the file with LF or CRLF line ends, not CR alone",
        () if message.contains("duplicate") => "a key or a table may be given only once",
        () if line.contains(is_special_space) => "this line has a no-break or other special space: type a plain one",
        () if line.contains(['“', '”', '„', '‘', '’', '«']) => {
            "use straight quotes (\") in place of curly ones"
        }
        () if value.contains('\\') => BACKSLASH,
        () if value.contains(';') && has_comma_in_digits(value) => {
            "write a range as [0.5, 1.5], with a point in decimals"
        }
        () if outside_lists.any(has_comma_in_digits) => DECIMAL_POINT,
        () if value.contains(['−', '–']) => "write the minus sign as `-`",
        () if !key.is_ascii() => "a name outside A–Z goes in quotes, as in \"θ\" = [0, 1]",
        () if message.contains("expected digits") => "a number has a digit on each side of its point, as in 0.5",
        () if line.contains("//") => "a comment begins with `#`",
        () if value.trim_start().starts_with('(') => "a range has square brackets, and an expression goes in quotes",
        () if message.contains("must be quoted") => "all but a plain number goes in quotes, as in \"2 * pi\"",
        () => return None,
    })
}

fn has_comma_in_digits(text: &str) -> bool {
    text.as_bytes().windows(3).any(|bytes| matches!(bytes, [b'0'..=b'9', b',', b'0'..=b'9']))
}

/// The error of a file that is not there, with the `message` about its path as that was typed.
pub fn about_path(path: &Path, message: impl FnOnce(&str) -> String) -> Error {
    let text = path.to_string_lossy();
    let escaped = |c: char| if c.is_control() { c.escape_default().to_string() } else { c.to_string() };
    Error::new(message(&text.chars().map(escaped).collect::<String>())).hint_if(match () {
        () if text.contains(char::is_control) => Some(BACKSLASH),
        () if text.contains('\\') && !cfg!(windows) => {
            Some("write the path with `/`, which works on every system; a backslash parts folders only on Windows")
        }
        () if path.iter().any(|part| part == "~") => Some("only a shell knows `~`: write the folder out"),
        () => None,
    })
}
