//! Random text in each language, over the names of the frozen cart model. Most of it is well formed.

use fastrand::Rng;

pub fn pick<'a>(rng: &mut Rng, words: &'a str) -> &'a str {
    rng.choice(words.split(' ').collect::<Vec<_>>()).unwrap()
}

pub fn number(rng: &mut Rng) -> &'static str {
    const EDGES: &str = "0 -0.0 -1 255 257 1e-300 5e-324 1e-400 1e300 -1e308 1.7976931348623157e308 1e309 1e15 \
                         2147483648 4294967296 9007199254740993 9223372036854775807 18446744073709551615 0x10";
    let words = if rng.u8(..4) == 0 { EDGES } else { "0 1 1 2 2 3 0.5 0.1 -2" };
    pick(rng, words)
}

fn list(rng: &mut Rng, count: usize, separator: &str, mut item: impl FnMut(&mut Rng) -> String) -> String {
    (0..count).map(|_| item(rng)).collect::<Vec<_>>().join(separator)
}

pub fn quantity(rng: &mut Rng, depth: u8) -> String {
    let parts = |rng: &mut Rng, count, separator| list(rng, count, separator, |rng| quantity(rng, depth - 1));
    match rng.u8(..if depth == 0 { 3 } else { 9 }) {
        0 => number(rng).to_owned(),
        1 | 2 => pick(rng, "x x x x x heading heading speed twice pi dt slip elapsed").to_owned(),
        3 | 4 => {
            let operator = pick(rng, "+ - * / ^");
            format!("({})", parts(rng, 2, operator))
        }
        5 => {
            let function = pick(rng, "- abs sign floor sqrt exp ln sin cos tan asin acos atan tanh wrap");
            format!("{function}({})", parts(rng, 1, ""))
        }
        6 => format!("{}({})", pick(rng, "min max hypot mod atan2"), parts(rng, 2, ", ")),
        7 => format!("clamp({})", parts(rng, 3, ", ")),
        _ => format!("if({}, {})", condition(rng, depth - 1), parts(rng, 2, ", ")),
    }
}

pub fn condition(rng: &mut Rng, depth: u8) -> String {
    match rng.u8(..if depth == 0 { 4 } else { 6 }) {
        0 => pick(rng, "true false docked home home acting(Drive)").to_owned(),
        1..4 => format!("{} {} {}", quantity(rng, depth), pick(rng, "< <= > >= == !="), quantity(rng, 0)),
        4 => format!("not {}", condition(rng, depth - 1)),
        _ => format!("({} {} {})", condition(rng, depth - 1), pick(rng, "and or"), condition(rng, depth - 1)),
    }
}

pub fn notation(rng: &mut Rng, depth: u8) -> String {
    let count = rng.usize(1..4);
    let children = |rng: &mut Rng, count| list(rng, count, ", ", |rng| notation(rng, depth - 1));
    match rng.u8(..if depth == 0 { 2 } else { 7 }) {
        0 => pick(rng, "Home Home Wait Wait Jump quick").to_owned(),
        1 => format!("Drive({})", quantity(rng, 1)),
        2 | 3 => format!("{}({})", pick(rng, "Sequence Fallback MemorySequence MemoryFallback"), children(rng, count)),
        4 => format!("{}(1, {})", pick(rng, "Parallel MemoryParallel"), children(rng, count)),
        5 => format!("{}({})", pick(rng, "Invert ForceSuccess ForceFailure Loop"), children(rng, 1)),
        _ => format!("{}({}, {})", pick(rng, "Repeat Retry Timeout"), number(rng), children(rng, 1)),
    }
}

fn term(rng: &mut Rng, depth: u8) -> String {
    match rng.u8(..if depth == 0 { 3 } else { 7 }) {
        0 => number(rng).to_owned(),
        1 | 2 => pick(rng, "x x @x heading docked speed slip home true 'twice'").to_owned(),
        3 => format!("{}{}", pick(rng, "- !"), term(rng, depth - 1)),
        4 => format!("({} ? {} : {})", term(rng, depth - 1), term(rng, depth - 1), term(rng, depth - 1)),
        _ => format!("{} {} {}", term(rng, depth - 1), pick(rng, "+ - * / == != < &gt;= && ||"), term(rng, depth - 1)),
    }
}

fn script(rng: &mut Rng, assigns: bool) -> String {
    let count = rng.usize(1..3);
    let assignment =
        |rng: &mut Rng| format!("{} {} {}", pick(rng, "x heading docked"), pick(rng, ":= = += *= /="), term(rng, 2));
    if assigns { list(rng, count, "; ", assignment) } else { term(rng, 2) }
}

/// The tags that take so many children, each with its ports after colons.
const ELEMENTS: [&str; 4] = [
    "Home Home Wait Wait Jump Drive Drive:pace AlwaysSuccess AlwaysFailure Sleep:msec Script:code Script:code \
     ScriptCondition:if SetBlackboard:output_key:value WasEntryUpdated:entry UnsetBlackboard:key Part Part:x:_autoremap",
    "Inverter ForceSuccess ForceFailure KeepRunningUntilFailure Repeat:num_cycles RetryUntilSuccessful:num_attempts \
     Timeout:msec Delay:delay_msec RunOnce:then_skip Precondition:if:else LoopDouble:queue:value SingleTrigger \
     SkipUnlessUpdated:entry WaitValueUpdate:entry RateController:hz GoalUpdater DistanceController:distance",
    "Sequence Fallback AsyncSequence SequenceWithMemory ReactiveSequence Either Parallel:success_count:failure_count \
     ParallelAll:max_failures TryCatch:catch_on_halt RecoveryNode:number_of_retries PersistentSequence:current_child_idx",
    "IfThenElse WhileDoElse Switch2:variable:case_1:case_2 RoundRobin:wrap_around PipelineSequence NonblockingSequence",
];

fn element(rng: &mut Rng, depth: u8) -> String {
    let children = rng.usize(..if depth == 0 { 1 } else { ELEMENTS.len() });
    let mut words: Vec<&str> = pick(rng, ELEMENTS[children]).split(':').collect();
    if rng.u8(..6) == 0 {
        words.push(pick(rng, "_skipIf _failureIf _successIf _while _onSuccess _onFailure _post _onHalted name"));
    }
    let (tag, mut attributes) = (words[0], String::new());
    for &port in &words[1..] {
        let value = match port {
            "code" | "_onSuccess" | "_onFailure" | "_post" | "_onHalted" => script(rng, true),
            "if" | "_skipIf" | "_failureIf" | "_successIf" | "_while" => script(rng, false),
            "else" => pick(rng, "SUCCESS FAILURE RUNNING SKIPPED").to_owned(),
            "then_skip" | "catch_on_halt" | "wrap_around" | "_autoremap" => pick(rng, "true false {docked}").to_owned(),
            "output_key" | "entry" | "key" | "current_child_idx" => pick(rng, "x {docked} {heading} {=}").to_owned(),
            "queue" => list(rng, 2, ";", |rng| number(rng).to_owned()),
            _ if port == "value" || rng.u8(..5) == 0 => pick(rng, "{x} {speed} {docked} {@x}").to_owned(),
            _ => number(rng).to_owned(),
        };
        attributes += &format!(" {}=\"{value}\"", if (tag, port) == ("ScriptCondition", "if") { "code" } else { port });
    }
    format!("<{tag}{attributes}>{}</{tag}>\n", list(rng, children, "", |rng| element(rng, depth - 1)))
}

pub fn tree_file(rng: &mut Rng) -> String {
    let (main, part) = (element(rng, 2), element(rng, 1));
    format!(
        "<root BTCPP_format=\"4\">\n<BehaviorTree ID=\"Dock\">\n{main}</BehaviorTree>\n\
         <BehaviorTree ID=\"Part\">\n{part}</BehaviorTree>\n<TreeNodesModel><Action ID=\"Drive\">\
         <input_port name=\"pace\" default=\"1\"/></Action></TreeNodesModel>\n</root>\n"
    )
}
