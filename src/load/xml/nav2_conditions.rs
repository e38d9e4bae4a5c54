//! Leaf tables for the conditions of Nav2 that remember something between ticks.

use indexmap::IndexSet;

use super::starter::{key, quoted};

struct Condition {
    id: &'static str,
    /// Its numeric port, whose default is 1.
    port: Option<&'static str>,
    /// The robot's variables that it reads, each with its meaning.
    reads: &'static [(&'static str, &'static str)],
    /// What each use remembers, with its start.
    keeps: &'static [(&'static str, i8)],
    /// Its table, with the names above in angle brackets.
    table: &'static str,
}

/// The variable that the plant advances by one in each tick.
const WAITED: &str = "waited";
const GOAL: &[(&str, &str)] = &[("goal_number", "change it whenever the goal changes")];

const CONDITIONS: [Condition; 5] = [
    Condition {
        id: "DistanceTraveled",
        port: Some("distance"),
        reads: &[("robot_x", "the robot's position"), ("robot_y", "the robot's position")],
        keeps: &[("x0", 0), ("y0", 0)],
        table: r#"condition = "not idle and hypot(<robot_x> - <x0>, <robot_y> - <y0>) >= distance"
on_start = { <x0> = "<robot_x>", <y0> = "<robot_y>" }
on_success = { <x0> = "<robot_x>", <y0> = "<robot_y>" }
"#,
    },
    Condition {
        id: "TimeExpired",
        port: Some("seconds"),
        reads: &[],
        keeps: &[(WAITED, 0)],
        table: r#"condition = "not idle and <waited> >= seconds / dt - 1e-9"
on_start.<waited> = 0
on_success.<waited> = 0
"#,
    },
    Condition {
        id: "GoalUpdated",
        port: None,
        reads: GOAL,
        keeps: &[("seen", 0)],
        table: r#"condition = "not idle and <goal_number> != <seen>"
on_start.<seen> = "<goal_number>"
on_success.<seen> = "<goal_number>"
"#,
    },
    // No reset clears these two, and both act on their very first tick.
    Condition {
        id: "GlobalUpdatedGoal",
        port: None,
        reads: GOAL,
        keeps: &[("seen", -1)],
        table: r#"condition = "<goal_number> != <seen>"
on_success.<seen> = "<goal_number>"
"#,
    },
    Condition {
        id: "PathExpiringTimer",
        port: Some("seconds"),
        reads: &[("path_number", "change it whenever the path changes")],
        keeps: &[("seen", -1), (WAITED, 0)],
        table: r#"condition = "<path_number> == <seen> and <waited> >= seconds / dt - 1e-9"
on_success.<waited> = 0
on_failure = { <seen> = "<path_number>", <waited> = "if(<path_number> == <seen>, <waited>, 0)" }
"#,
    },
];

/// The lines of a model that these conditions need.
#[derive(Default)]
pub struct Nav2Conditions {
    pub state: IndexSet<String>,
    pub plant: String,
    /// Each leaf's ID and table.
    pub tables: Vec<(&'static str, String)>,
    /// The `defaults` of the tree's table, each with the ID and the number of the use that it is for.
    pub defaults: Vec<(&'static str, usize, String)>,
}

impl Nav2Conditions {
    /// `uses` says how often one tree at most uses a leaf. New names avoid those that are `taken`.
    pub fn new(uses: impl Fn(&str) -> usize, taken: impl Fn(&str) -> bool) -> Self {
        let free = |name: String| (0..).map(|count| name.clone() + &"_".repeat(count)).find(|name| !taken(name));
        let free = |name: String| free(name).unwrap_or_default();
        let mut all = Self::default();
        for Condition { id, port, reads, keeps, table } in CONDITIONS.into_iter().filter(|each| uses(each.id) > 0) {
            let (count, mut table, mut args) = (uses(id), table.to_owned(), Vec::from_iter(port.map(quoted)));
            all.defaults.extend(port.map(|port| (id, 1, format!("defaults.{id}.{port} = 1   # as in Nav2\n"))));
            for (part, meaning) in reads {
                let name = free((*part).to_owned());
                all.state.insert(format!("{name} = {{ range = [0, 1], start = 0 }}   # {meaning}\n"));
                table = table.replace(&format!("<{part}>"), &name);
            }
            for (part, start) in keeps {
                // Several uses share the table, so each is given its own variable as an argument.
                let argument = free(format!("{id}_{part}"));
                table = table.replace(&format!("<{part}>"), &argument);
                args.extend((count > 1).then(|| quoted(&argument)));
                for number in 1..=count {
                    let name = if count > 1 { free(format!("{argument}_{number}")) } else { argument.clone() };
                    all.state.insert(format!("{name} = {{ range = [-1, 1], start = {start} }}   # kept by {id}\n"));
                    if *part == WAITED {
                        all.plant += &format!("next.{name} = \"{name} + 1\"   # ticks\n");
                    }
                    let line = format!("defaults.{}.{argument} = \"{{@{name}}}\"\n", key(&format!("{id}#{number}")));
                    all.defaults.extend((count > 1).then_some((id, number, line)));
                }
            }
            let args = if args.is_empty() { String::new() } else { format!("args = [{}]\n", args.join(", ")) };
            all.tables.push((id, format!("\n[leaf.{id}]   # the rule of Nav2's node\n{args}{table}")));
        }
        all
    }
}
