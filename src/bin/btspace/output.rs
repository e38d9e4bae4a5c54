//! Standard output, output files and the progress bar.

use std::fmt::Display;
use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use btspace::{OutdatedFile, OutputFile, Progress};
use clap::Args;
use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use serde::Serialize;
use tempfile::NamedTempFile;

use crate::interrupt::hold_interrupts;
use crate::{Problem, Result};

/// Where a progress bar is drawn, so that it can make way for what is printed meanwhile.
static BAR: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// The name of a file, and what fills it.
pub type Stream<'a> = (&'a str, &'a Fill<'a>);
type Fill<'a> = dyn Fn(&mut File) -> std::io::Result<()> + 'a;

#[derive(Args)]
pub struct OutputOptions {
    /// Write plots and data into this folder
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Print one JSON object in place of text
    #[arg(long)]
    pub json: bool,
}

impl OutputOptions {
    /// Makes the output folder, so that an unwritable one is refused before any long work.
    pub fn prepare(&self) -> Result<()> {
        let Some(folder) = &self.out else { return Ok(()) };
        std::fs::create_dir_all(folder)
            .and_then(|()| tempfile::tempfile_in(folder))
            .map(drop)
            .map_err(|error| unwritable(folder, &error))
    }

    /// Writes the files, if they were asked for, and prints the result.
    pub fn deliver(
        &self,
        result: &(impl Display + Serialize),
        files: impl FnOnce() -> btspace::Result<Vec<OutputFile>>,
    ) -> Result<()> {
        self.deliver_all(result, files, &[], &[])
    }

    /// Also writes files that are too large to hold in memory, and removes those that the result contradicts.
    pub fn deliver_all(
        &self,
        result: &(impl Display + Serialize),
        files: impl FnOnce() -> btspace::Result<Vec<OutputFile>>,
        streams: &[Stream],
        outdated: &[OutdatedFile],
    ) -> Result<()> {
        self.deliver_as(result, result, files, streams, outdated)
    }

    /// The same, with other text than the result's own.
    pub fn deliver_as(
        &self,
        text: &impl Display,
        result: &impl Serialize,
        files: impl FnOnce() -> btspace::Result<Vec<OutputFile>>,
        streams: &[Stream],
        outdated: &[OutdatedFile],
    ) -> Result<()> {
        let text =
            if self.json { serde_json::to_string_pretty(result).map_err(Problem::new)? } else { text.to_string() };
        let Some(folder) = &self.out else { return print(text) };
        let files = files()?;
        let removed = write_files(folder, &files, streams, outdated)?;
        print(text)?;
        let names: Vec<&str> =
            files.iter().map(|file| file.name.as_str()).chain(streams.iter().map(|stream| stream.0)).collect();
        note(format_args!("wrote to {}: {}", folder.display(), names.join(", ")));
        if !removed.is_empty() {
            note(format_args!("removed, since they were of an earlier run: {}", removed.join(", ")));
        }
        Ok(())
    }
}

/// Writes one file whole, or not at all.
pub fn write_file(path: &Path, text: &str) -> Result<()> {
    let folder = path.parent().unwrap_or(Path::new(""));
    let name = path.file_name().ok_or_else(|| unwritable(path, &ErrorKind::IsADirectory.into()))?.to_string_lossy();
    std::fs::create_dir_all(folder).map_err(|error| unwritable(path, &error))?;
    write_files(folder, &[], &[(&name, &|file| file.write_all(text.as_bytes()))], &[]).map(drop)
}

fn unwritable(path: &Path, error: &std::io::Error) -> Problem {
    Problem::new(format_args!("cannot write to {}: {error}", path.display()))
}

/// Writes every file under a temporary name before any takes its own, so that none is left half written.
/// Returns the names of the outdated files that it removed.
fn write_files<'a>(
    folder: &Path,
    files: &[OutputFile],
    streams: &[Stream],
    outdated: &'a [OutdatedFile],
) -> Result<Vec<&'a str>> {
    let mut written = Vec::new();
    let mut write = |name: &str, fill: &Fill| {
        let path = folder.join(name);
        let mut temporary = temporary_for(folder, &path)?;
        fill(temporary.as_file_mut()).map_err(|error| unwritable(&path, &error))?;
        written.push((temporary, path));
        Ok::<(), Problem>(())
    };
    files.iter().try_for_each(|file| write(&file.name, &|target| target.write_all(&file.bytes)))?;
    streams.iter().try_for_each(|(name, fill)| write(name, fill))?;

    // The folder holds the files of one run or the other, never some of each.
    let _held = hold_interrupts()?;
    let mut removed = Vec::new();
    for file in outdated {
        if file.remove_from(folder).map_err(|error| unwritable(&folder.join(&file.name), &error))? {
            removed.push(file.name.as_str());
        }
    }
    for (temporary, path) in written {
        temporary.persist(&path).map_err(|error| unwritable(&path, &error.error))?;
    }
    Ok(removed)
}

/// A new file that is to become `path`, and that Ctrl-C removes.
fn temporary_for(folder: &Path, path: &Path) -> Result<NamedTempFile> {
    if path.is_dir() {
        return Err(unwritable(path, &ErrorKind::IsADirectory.into()));
    }
    let mut interrupts = hold_interrupts()?;
    let temporary = tempfile::Builder::new().make_in(folder, |path| File::create_new(path));
    let temporary = temporary.map_err(|error| unwritable(path, &error))?;
    interrupts.partial_files.push(temporary.path().to_owned());
    Ok(temporary)
}

/// Prints to standard output. A reader that has closed the pipe has all it wants.
pub fn print(text: impl Display) -> Result<()> {
    print_line(text.to_string().trim_end())
}

/// The same, with any empty line at its end.
pub fn print_line(text: impl Display) -> Result<()> {
    match BAR.suspend(|| writeln!(std::io::stdout(), "{text}")) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(Problem::new(format_args!("cannot print: {error}"))),
        _ => Ok(()),
    }
}

/// Prints to standard error, if it is open.
pub fn note(text: impl Display) {
    let _ = writeln!(std::io::stderr(), "{text}");
}

/// Runs `work`, with a progress bar if it takes long and standard error is a terminal.
pub fn with_progress<T>(work: impl FnOnce(&Progress) -> T) -> T {
    const REFRESH: Duration = Duration::from_millis(250);
    let progress = &Progress::default();
    std::thread::scope(|scope| {
        // Dropping the sender, at the end of the work or in a panic, ends the watcher.
        let (_working, ended) = channel::<()>();
        scope.spawn(move || {
            let style =
                ProgressStyle::with_template("{wide_bar} {percent:>3} %  {elapsed}").expect("the template is valid");
            let bar = BAR.add(ProgressBar::no_length().with_style(style));
            while ended.recv_timeout(REFRESH) == Err(RecvTimeoutError::Timeout) {
                let (done, planned) = progress.position();
                bar.set_length(planned.max(1));
                bar.set_position(done);
            }
            bar.finish_and_clear();
        });
        work(progress)
    })
}
