//! Runs the manual. Each page gets an empty folder with a copy of `examples/models`, and its fenced blocks run in order:
//!
//! - `LANG file=NAME` and `LANG append=NAME` write a file. Without a name, `toml` is a whole model, and must load.
//! - `LANG from=PATH` is an excerpt, whose lines must stand in that file.
//! - In `sh` and `console`, each command must run, except those that install or test the project. In `console` it follows a
//!   `$`, and the lines below it must stand in its output, in order.
//! - A `btspace` command runs in the prose too if it names a file, and in `yaml`.
//! - The title of a picture names the file that it was made from, which a command above it must have written.
//! - A command must exit with status 0, unless it ends in `# refuted` or `# unknown`, or the lines below it show that verdict.

use std::fs;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::support::{btspace, btspace_in, model};

#[path = "../../examples/expressions.rs"]
mod expressions;
#[path = "../../examples/humanoid.rs"]
mod humanoid;
#[path = "../../examples/matrices.rs"]
mod matrices;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn files_under(folder: &Path) -> Vec<PathBuf> {
    walkdir::WalkDir::new(folder)
        .into_iter()
        .map(|entry| entry.unwrap().into_path())
        .filter(|path| path.is_file())
        .collect()
}

fn pages() -> Vec<PathBuf> {
    let mut pages = files_under(&Path::new(ROOT).join("docs"));
    pages.retain(|path| path.extension().is_some_and(|extension| extension == "md"));
    pages.extend(["README.md", "CHANGELOG.md"].map(|name| Path::new(ROOT).join(name)));
    pages
}

fn folder_with_examples() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for source in files_under(&Path::new(ROOT).join("examples/models")) {
        let copy = folder.path().join(source.strip_prefix(ROOT).unwrap());
        fs::create_dir_all(copy.parent().unwrap()).unwrap();
        fs::copy(source, copy).unwrap();
    }
    folder
}

/// The exit status that a command and the output shown with it call for.
fn expected_status(exchange: &str) -> i32 {
    let shows = |marks: &[&str]| marks.iter().any(|mark| exchange.contains(mark));
    match () {
        () if shows(&["# refuted", ": refuted", "rejected:", "warning[", "error["]) => 1,
        () if shows(&["# unknown", ": unknown"]) => 3,
        () => 0,
    }
}

/// Runs the first line if it is one of our commands, and returns what a terminal would show.
fn run(exchange: &str, folder: &Path) -> Option<String> {
    let line = exchange.lines().next()?;
    let words = shlex::split(line.strip_prefix("btspace ")?).unwrap();
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    let (arguments, target) = match words.as_slice() {
        [arguments @ .., ">", target] => (arguments, Some(target)),
        arguments => (arguments, None),
    };
    let ran = btspace_in(folder, arguments);
    assert_eq!(ran.status, expected_status(exchange), "{line}\n{}{}", ran.stderr, ran.stdout);
    target.into_iter().for_each(|target| fs::write(folder.join(target), &ran.stdout).unwrap());
    Some(ran.stderr + &ran.stdout)
}

fn assert_in_order<'a>(expected: impl Iterator<Item = &'a str>, text: &str, context: &str) {
    let mut lines = text.lines();
    for part in expected.flat_map(|line| line.split('…')).map(str::trim).filter(|part| !part.is_empty()) {
        // A line that is cut short by an ellipsis may be matched again by what follows it.
        let skipped = lines.clone().position(|line| line.contains(part));
        let skipped = skipped.unwrap_or_else(|| panic!("{context}\nlacks: {part}\nin:\n{text}"));
        lines.by_ref().take(skipped).for_each(drop);
    }
}

fn run_in_shell(line: &str, folder: &Path) {
    match line.strip_prefix("cargo ") {
        Some("test" | "install --locked --path .") => {}
        Some("run --release --example expressions") => expressions::main().unwrap(),
        Some("run --release --example humanoid") => humanoid::main().unwrap(),
        Some("run --release --example matrices") => matrices::main().unwrap(),
        _ => assert!(run(line, folder).is_some(), "no test runs `{line}`"),
    }
}

fn run_prose(prose: &str, folder: &Path, page: &str) {
    let names_a_file = |code: &&str| code.contains(".toml") || code.contains(".xml");
    prose.split('`').skip(1).step_by(2).filter(names_a_file).for_each(|code| drop(run(code, folder)));
    // These show a figure of matplotlib's, and a browser's window.
    let is_drawn_by_others = ["python.md", "report.md"].contains(&page);
    for picture in prose.lines().filter(|line| line.starts_with("![") && !is_drawn_by_others) {
        assert!(picture.rsplit('"').nth(1).is_some_and(|source| folder.join(source).exists()), "{page}: {picture}");
    }
}

fn run_block(info: &str, body: &str, folder: &Path, page: &str) {
    let (language, option) = info.split_once(' ').unwrap_or((info, ""));
    match (language, option.split_once('=')) {
        (_, Some(("file", name))) => fs::write(folder.join(name), body).unwrap(),
        (_, Some(("append", name))) => {
            fs::write(folder.join(name), fs::read_to_string(folder.join(name)).unwrap() + "\n" + body).unwrap()
        }
        (_, Some(("from", path))) => {
            assert_in_order(body.lines(), &fs::read_to_string(folder.join(path)).unwrap(), path)
        }
        ("toml", None) => drop(model(body)),
        ("sh", None) => body.lines().for_each(|line| run_in_shell(line, folder)),
        // These lint the examples, of which one has a bug.
        ("yaml", None) => {
            let command = body[body.find("btspace lint .").expect(body)..].split([',', '\n']).next().unwrap();
            run(&format!("{command}\nwarning["), folder).unwrap();
        }
        ("console", None) => {
            for exchange in format!("\n{body}").split("\n$ ").skip(1) {
                let mut lines = exchange.lines();
                let command = lines.next().unwrap();
                assert_in_order(lines, &run(exchange, folder).expect(command), command);
            }
        }
        // These run as doctests, in the Python package's tests and in `lint::rules`.
        ("rust", None) if page == "rust.md" => {}
        ("python", None) if page == "python.md" => {}
        ("text", None) if page == "lint.md" && body.starts_with("bad: ") => {}
        // A diagram.
        ("text", None) if body.contains('─') => {}
        _ => panic!("no test runs a block of `{info}`:\n{body}"),
    }
}

#[test]
fn every_block_of_the_manual_runs() {
    pages().par_iter().for_each(|page| {
        let (text, folder) = (fs::read_to_string(page).unwrap(), folder_with_examples());
        let name = page.file_name().unwrap().to_str().unwrap();
        for (index, part) in text.split("```").enumerate() {
            match part.split_once('\n').filter(|_| index % 2 == 1) {
                Some((info, body)) => run_block(info, body, folder.path(), name),
                None => run_prose(part, folder.path(), name),
            }
        }
    });
}

#[test]
fn every_link_of_the_manual_leads_somewhere() {
    let anchor = |heading: &str| -> String {
        let kept = heading.trim_start_matches('#').trim().chars().filter(|c| c.is_alphanumeric() || " -_".contains(*c));
        kept.collect::<String>().to_lowercase().replace(' ', "-")
    };
    for page in pages() {
        for link in
            fs::read_to_string(&page).unwrap().split("](").skip(1).map(|rest| rest.split([')', ' ']).next().unwrap())
        {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            // The crate's package leaves out the notebooks and the Python package.
            if link.starts_with("https:") || ["notebooks/", "python/"].iter().any(|folder| link.contains(folder)) {
                continue;
            }
            let has_heading = || {
                fs::read_to_string(&target)
                    .unwrap()
                    .lines()
                    .any(|line| line.starts_with('#') && anchor(line) == heading)
            };
            assert!(target.exists() && (heading.is_empty() || has_heading()), "{}: {link}", page.display());
        }
    }
}

#[test]
fn every_command_has_an_example_that_runs_and_flags_that_the_manual_names() {
    let (help, manual) =
        (btspace(&["--help"]).stdout, pages().iter().map(|page| fs::read_to_string(page).unwrap()).collect::<String>());
    let listed =
        help.lines().skip_while(|line| *line != "Commands:").skip(1).map_while(|line| line.split_whitespace().next());
    let commands: Vec<&str> = listed.filter(|command| *command != "help").collect();
    assert!(commands.contains(&"map"), "{help}");
    commands.par_iter().for_each(|command| {
        let (help, folder) = (btspace(&[command, "--help"]).stdout, folder_with_examples());
        let (flags, examples) = help.split_once("\nExample").expect(command);
        assert!(examples.lines().filter_map(|line| run(line.trim(), folder.path())).count() > 0, "{help}");
        for flag in flags.split_whitespace().filter(|word| word.starts_with("--")) {
            assert!(manual.contains(flag), "{command} {flag}");
        }
    });
}
