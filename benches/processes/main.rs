//! Times whole processes, interleaved, beside actionlint. `docs/measurements.md` gives the method.

mod shapes;
#[path = "../../tests/support/mod.rs"]
mod support;

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use shapes::SHAPES;
use support::editor::Editor;
use support::{Sandbox, files_under};

const ROUNDS: usize = 21;
const WORKFLOWS: &str = ".github/workflows";
const USAGE: &str = "usage: cargo bench --bench processes -- BINARY OWNER/NAME=DIR[,OTHER/NAME=DIR]...";

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn milliseconds(task: impl FnOnce()) -> f64 {
    let start = Instant::now();
    task();
    start.elapsed().as_secs_f64() * 1000.0
}

/// A bare name would be started by a fork of this whole process, which can take longer than the program does.
fn located(program: &str) -> String {
    let folders = std::env::var_os("PATH").unwrap_or_default();
    let path = std::env::split_paths(&folders).map(|folder| folder.join(program)).find(|path| path.is_file());
    path.unwrap_or_else(|| panic!("{program} is not on the PATH")).to_string_lossy().into_owned()
}

impl Sandbox {
    fn quiet(&self, words: &[&str]) -> Command {
        let mut command = self.program(words[0]);
        command.args(&words[1..]).stdout(Stdio::null()).stderr(Stdio::null());
        command
    }

    /// The median of each program's time, with the programs taking turns.
    fn times(&self, programs: &[&[&str]], rounds: usize) -> Vec<f64> {
        let mut times = vec![Vec::new(); programs.len()];
        for (index, words) in programs.iter().enumerate().cycle().take(rounds * programs.len()) {
            let mut command = self.quiet(words);
            times[index].push(milliseconds(|| assert!(command.status().is_ok(), "cannot start {}", words[0])));
        }
        times.into_iter().map(median).collect()
    }

    /// The median peak of resident memory in MiB, as GNU time sees it.
    fn memory(&self, words: &[&str]) -> f64 {
        let peak = |_| {
            self.quiet(&[&["time", "--quiet", "--format=%M", "--output=../peak"], words].concat())
                .status()
                .expect("GNU time");
            fs::read_to_string(self.beside("peak")).expect("its output").trim().parse::<f64>().expect("a number")
                / 1024.0
        };
        median((0..5).map(peak).collect())
    }
}

struct Subject {
    name: String,
    sandbox: Sandbox,
    /// Its workflow of median length, and its longest.
    files: [String; 2],
    /// The next longest, which are open too while one is edited.
    open: Vec<String>,
}

impl Subject {
    /// The repositories after the first are at hand for it.
    fn new(argument: &str) -> Self {
        let mut repositories = argument.split(',').map(|it| it.split_once('=').expect(USAGE));
        let (name, folder) = repositories.next().map(|(name, folder)| (name, Path::new(folder))).expect(USAGE);
        let sandbox = Sandbox::copy_of(folder);
        let whole = |folder| fs::canonicalize(folder).expect("a folder");
        let others: String =
            repositories.map(|(name, folder)| format!("with.'{name}' = '{}'\n", whole(folder).display())).collect();
        sandbox.write(".github/osdc-lint.toml", format!("repo = '{name}'\n{others}"));
        sandbox.git(&["init", "--quiet"]);
        let mut workflows = files_under(&folder.join(WORKFLOWS));
        workflows.retain(|(path, _)| path.ends_with(".yml") || path.ends_with(".yaml"));
        workflows.sort_by_key(|(_, bytes)| bytes.len());
        let files =
            [workflows.len() / 2, workflows.len() - 1].map(|index| format!("{WORKFLOWS}/{}", workflows[index].0));
        let name = folder.file_name().expect(USAGE).to_string_lossy().into_owned();
        let open = workflows.iter().rev().skip(1).take(4).map(|(path, _)| format!("{WORKFLOWS}/{path}")).collect();
        Self { name, sandbox, files, open }
    }

    /// From sending a change of a workflow to having its diagnostics.
    fn edit(&self, binary: &str, path: &str) -> f64 {
        let (mut editor, text) = (Editor::start(self.sandbox.quiet(&[binary, "server"])), self.sandbox.read(path));
        for other in &self.open {
            editor.open(other, &self.sandbox.read(other));
            editor.diagnostics(other);
        }
        editor.open(path, &text);
        editor.diagnostics(path);
        let edit = |round| {
            let changed = format!("{text}# {round}\n");
            milliseconds(|| {
                editor.change(path, &changed);
                editor.diagnostics(path);
            })
        };
        let time = median((0..ROUNDS).map(edit).collect());
        editor.quit();
        time
    }

    fn multiply(&self, originals: &[(String, Vec<u8>)], copies: usize) {
        for (copy, (name, bytes)) in (1..copies).flat_map(|copy| originals.iter().map(move |file| (copy, file))) {
            self.sandbox.write(&format!("{WORKFLOWS}/{copy}-{name}"), bytes);
        }
    }
}

fn main() {
    let mut arguments = std::env::args().skip(1).filter(|argument| argument != "--bench");
    let Some(binary) = arguments.next() else { return eprintln!("{USAGE}") };
    let subjects: Vec<Subject> = arguments.map(|argument| Subject::new(&argument)).collect();
    let Some(first) = subjects.first() else { return eprintln!("{USAGE}") };
    let peer = located("actionlint");
    let (ours, actionlint) = ([binary.as_str()], [peer.as_str(), "-shellcheck=", "-pyflakes="]);

    for (title, file) in [("Whole repository", None), ("Median workflow", Some(0)), ("Longest workflow", Some(1))] {
        println!("| {title} | osdc-lint | actionlint | Ratio | Edit in the server |\n|{}", " --- |".repeat(5));
        let mut product = 1.0;
        for it in &subjects {
            let path = file.map(|index| it.files[index].as_str());
            let programs = [&ours[..], &actionlint].map(|words| [words, path.as_slice()].concat());
            let times = it.sandbox.times(&[&programs[0], &programs[1]], ROUNDS);
            let cells =
                [0, 1].map(|index| format!("{:.1} ms, {:.1} MiB", times[index], it.sandbox.memory(&programs[index])));
            let edit = path.map(|path| format!("{:.1} ms", it.edit(&binary, path))).unwrap_or_default();
            println!("| {} | {} | {:.2} | {edit} |", it.name, cells.join(" | "), times[1] / times[0]);
            product *= times[1] / times[0];
        }
        println!("\nGeometric mean: {:.2}\n", f64::powf(product, 1.0 / subjects.len() as f64));
    }

    println!(
        "| Whole repository, for `invalid-syntax` alone | osdc-lint | actionlint | Ratio |\n|{}",
        " --- |".repeat(4)
    );
    for it in &subjects {
        let times = it.sandbox.times(&[&[&binary, "--select", "invalid-syntax"], &actionlint], ROUNDS);
        println!("| {} | {:.1} ms | {:.1} ms | {:.2} |", it.name, times[0], times[1], times[1] / times[0]);
    }

    println!("\n| Shape | 200 | 2,000 |\n| --- | --- | --- |");
    for shape in &SHAPES {
        let cells = [200, 2000].map(|size| {
            let (sandbox, words) = (Sandbox::new(), [&ours[..], shape.arguments].concat());
            shape.files(size).iter().for_each(|(path, text)| sandbox.write(path, text));
            sandbox.git(&["init", "--quiet"]);
            format!("{:.0} ms, {:.0} MiB", sandbox.times(&[&words], 7)[0], sandbox.memory(&words))
        });
        println!("| {} | {} |", shape.name, cells.join(" | "));
    }

    println!("\n| Copies of the workflows of {} | Time | Memory |\n| --- | --- | --- |", first.name);
    let originals = files_under(&first.sandbox.root().join(WORKFLOWS));
    for copies in [1, 10, 100] {
        first.multiply(&originals, copies);
        println!(
            "| {copies} | {:.0} ms | {:.0} MiB |",
            first.sandbox.times(&[&ours], 7)[0],
            first.sandbox.memory(&ours)
        );
    }
}
