//! The command as a citizen of the shell.

use std::process::{Command, Stdio};

use crate::support::{btspace, example_path};

#[test]
fn prints_its_version() {
    assert_eq!(btspace(&["--version"]).stdout.trim(), format!("btspace {}", env!("CARGO_PKG_VERSION")));
}

#[test]
fn completes_commands_and_flags() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let script = btspace(&["completions", shell]).stdout;
        assert!(script.contains("lemmas") && script.contains("ignore-hash"), "{shell}");
    }
}

#[test]
fn no_color_outranks_a_wish_for_colour() {
    let has_colour = |no_color| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_btspace"));
        command
            .arg("--help")
            .env("CLICOLOR_FORCE", "1")
            .env("NO_COLOR", no_color)
            .output()
            .unwrap()
            .stdout
            .contains(&0x1b)
    };
    assert!(has_colour("") && !has_colour("1"));
}

#[test]
fn closed_pipes_leave_the_exit_status_as_it_is() {
    let (model, refuted) = (example_path("humanoid"), example_path("pitfalls/slow_check"));
    let cases: [(&[&str], i32); 5] = [
        (&["init"], 0),
        (&["completions", "zsh"], 0),
        (&["map", &model, "--json"], 0),
        (&["check", &refuted, "--sample"], 1),
        (&["map", "missing.toml"], 2),
    ];
    for (arguments, status) in cases {
        let closed = || Stdio::from(std::io::pipe().unwrap().1);
        let mut command = Command::new(env!("CARGO_BIN_EXE_btspace"));
        assert_eq!(command.args(arguments).stdout(closed()).stderr(closed()).status().unwrap().code(), Some(status));
    }
}
