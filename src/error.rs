//! Errors and warnings that point into the user's text.

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use crate::caller::{CallOption, Caller};

/// The result of any call that can meet bad input.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A text that errors can point into. Text given in code or as a flag has no file name.
#[derive(Debug)]
pub(crate) struct Source {
    pub file: Option<String>,
    pub text: String,
    /// Where each line ends, once a line is asked for. A file may have a warning on every one.
    line_ends: OnceLock<Vec<usize>>,
}

impl Source {
    pub fn new(file: Option<String>, text: String) -> Arc<Self> {
        Arc::new(Self { file, text, line_ends: OnceLock::new() })
    }
}

/// A range of bytes in a [`Source`].
#[derive(Clone)]
pub(crate) struct Place {
    pub source: Arc<Source>,
    pub range: Range<usize>,
}

impl Place {
    pub fn new(source: &Arc<Source>, range: Range<usize>) -> Self {
        let start = source.text.floor_char_boundary(range.start);
        let end = source.text.ceil_char_boundary(range.end.max(start));
        Self { source: source.clone(), range: start..end }
    }

    /// The line on which the range starts, counted from 1.
    pub fn line(&self) -> usize {
        let Source { text, line_ends, .. } = &*self.source;
        let ends = line_ends.get_or_init(|| text.match_indices('\n').map(|(at, _)| at).collect());
        ends.partition_point(|end| *end < self.range.start) + 1
    }

    /// The column in which it starts, in characters and counted from 1.
    pub fn column(&self) -> usize {
        self.source.text[..self.range.start].rsplit('\n').next().map_or(0, |line| line.chars().count()) + 1
    }

    /// The empty range right after it.
    pub fn end(&self) -> Self {
        Self::new(&self.source, self.range.end..self.range.end)
    }

    pub fn contains(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.source, &other.source)
            && self.range.start <= other.range.start
            && other.range.end <= self.range.end
    }

    pub fn error(&self, message: impl Into<String>) -> Error {
        Error::new(message).at(self)
    }
}

impl fmt::Debug for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}:{}", self.source.file, self.line())
    }
}

/// Bad input, or work that was cancelled.
///
/// Its `Display` form underlines the place in the file and may add a hint.
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    message: String,
    place: Option<Place>,
    hint: Option<String>,
    /// The option that the hint ends with.
    option: Option<CallOption>,
    caller: Caller,
    cancelled: bool,
}

impl Error {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        let (message, caller) = (message.into(), Caller::default());
        Self(Box::new(Details { message, place: None, hint: None, option: None, caller, cancelled: false }))
    }

    pub(crate) fn cancelled() -> Self {
        let mut error = Self::new("cancelled");
        error.0.cancelled = true;
        error
    }

    /// Sets the place, unless a more exact one is already known.
    pub(crate) fn at(mut self, place: &Place) -> Self {
        self.0.place.get_or_insert_with(|| place.clone());
        self
    }

    pub(crate) fn hint(mut self, hint: impl Into<String>) -> Self {
        (self.0.hint, self.0.option) = (Some(hint.into()), None);
        self
    }

    /// Sets a hint that ends with an option, which is spelt when the error is shown.
    pub(crate) fn advise(mut self, hint: impl Into<String>, option: CallOption) -> Self {
        (self.0.hint, self.0.option) = (Some(hint.into()), Some(option));
        self
    }

    /// Has the hint name options as this caller writes them. The default is [`Caller::Rust`].
    #[must_use]
    #[doc(hidden)]
    pub fn for_caller(mut self, caller: Caller) -> Self {
        self.0.caller = caller;
        self
    }

    /// Sets the hint, if there is one to give.
    pub(crate) fn hint_if(self, hint: Option<&str>) -> Self {
        hint.into_iter().fold(self, Self::hint)
    }

    /// Sets the hint, unless there already is one.
    pub(crate) fn or_hint(mut self, hint: impl FnOnce() -> Option<String>) -> Self {
        self.0.hint = self.0.hint.take().or_else(hint);
        self
    }

    /// Puts the message in its context.
    pub(crate) fn reworded(mut self, reword: impl FnOnce(&str) -> String) -> Self {
        self.0.message = reword(&self.0.message);
        self
    }

    /// Hints at the known name nearest to `name`, or lists the known names if none is near.
    pub(crate) fn suggest<'a>(self, name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        const MOST_LISTED: usize = 24;
        let known: Vec<&str> = known.into_iter().collect();
        match nearest(name, known.iter().copied()) {
            Some(other) => self.hint(format!("did you mean `{other}`?")),
            None if (1..=MOST_LISTED).contains(&known.len()) => {
                self.hint(format!("expected one of: {}", known.join(", ")))
            }
            None => self,
        }
    }

    /// What went wrong, in one line.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The line of the file at fault, counted from 1.
    pub fn line(&self) -> Option<usize> {
        self.0.place.as_ref().filter(|place| place.source.file.is_some()).map(Place::line)
    }

    /// Whether the work stopped because [`Progress::cancel`](crate::Progress::cancel) was called.
    pub fn is_cancelled(&self) -> bool {
        self.0.cancelled
    }

    pub(crate) fn place(&self) -> Option<&Place> {
        self.0.place.as_ref()
    }

    /// The hint, as it is shown.
    pub(crate) fn help(&self) -> Option<String> {
        let option = self.0.option.iter().map(|option| format!(" {}", self.0.caller.spell(option)));
        self.0.hint.clone().map(|hint| hint + &option.collect::<String>())
    }

    /// The text with its place underlined, with an `id` after its level and a `note` before its hint.
    pub(crate) fn report(&self, level: Level<'static>, id: Option<&str>, note: Option<&str>) -> String {
        let title = level.primary_title(self.message());
        let mut group = Group::with_title(id.into_iter().fold(title, |title, id| title.id(id)));
        if let Some(Place { source, range }) = &self.0.place {
            // The renderer takes a hundred bytes for each line that it is given, so it gets only those nearby.
            let (before, after) = (&source.text[..range.start], &source.text[range.end..]);
            let start = before.rmatch_indices('\n').nth(1).map_or(0, |(at, _)| at + 1);
            let end = range.end + after.find('\n').map_or(after.len(), |at| at + 1);
            let snippet = Snippet::source(&source.text[start..end])
                .line_start(Place::new(source, start..start).line())
                .path(source.file.as_deref());
            group =
                group.element(snippet.annotation(AnnotationKind::Primary.span(range.start - start..range.end - start)));
        }
        let group = group.elements(note.map(|note| Level::NOTE.with_name("run").message(note)));
        Renderer::plain().render(&[group.elements(self.help().map(|help| Level::HELP.message(help)))])
    }
}

/// The known name that differs least from `name`, if that is by their case and a few slips.
pub(crate) fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const LONGEST_COMPARED: usize = 100;
    let wanted: String = name.to_lowercase().chars().take(LONGEST_COMPARED).collect();
    let length = wanted.chars().count();
    let comparable = known.into_iter().filter(|other| other.len() <= 4 * LONGEST_COMPARED);
    let (distance, other) = comparable
        .map(|other| (strsim::osa_distance(&wanted, &other.to_lowercase()), other))
        .min_by_key(|(distance, _)| *distance)?;
    (distance < length && distance <= length.div_ceil(3)).then_some(other)
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.report(Level::ERROR, None, None))
    }
}

// `main` and `unwrap` print the `Debug` form, which should be as readable as the other.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

/// Something legal that is probably a mistake.
#[derive(Clone, Debug)]
pub struct Warning(pub(crate) Error);

impl Warning {
    /// What looks wrong, in one line.
    pub fn message(&self) -> &str {
        self.0.message()
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.report(Level::WARNING, None, None))
    }
}
