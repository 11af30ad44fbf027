//! The shell parser against `bash -n`, on real scripts. The samples hold few, so `SCRIPTS` names a folder with more.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use osdc_syntax::shell::Script;
use osdc_syntax::yaml::{self, Node};
use osdc_syntax::{Arenas, FileId};

use crate::shared;
use crate::support::files_under;

fn bash_accepts(script: &str) -> bool {
    let mut bash = Command::new("bash");
    let mut bash =
        bash.args(["-O", "extglob", "-n"]).stdin(Stdio::piped()).stderr(Stdio::null()).spawn().expect("bash");
    // Bash stops reading at the first error.
    _ = bash.stdin.take().expect("a pipe").write_all(script.as_bytes());
    bash.wait().expect("bash").success()
}

/// Each `run` and `script` with no expression in it, since bash cannot judge those.
fn gather(node: Node<'_>, scripts: &mut Vec<String>) {
    for entry in node.entries() {
        let is_script = entry.key.is("run") || entry.key.is("script");
        scripts.extend(entry.value.literal().filter(|_| is_script).map(String::from));
        gather(entry.value, scripts);
    }
    node.items().iter().for_each(|item| gather(*item, scripts));
}

#[test]
fn the_parser_reads_all_that_bash_does() {
    let folders = [shared("corpus")].into_iter().chain(std::env::var_os("SCRIPTS").map(PathBuf::from));
    let (mut scripts, arenas) = (Vec::new(), Arenas::default());
    for (path, bytes) in folders.flat_map(|folder| files_under(&folder)) {
        let Ok(text) = String::from_utf8(bytes) else { continue };
        if path.ends_with(".sh") || path.ends_with(".bash") {
            scripts.push(text);
        } else if path.contains(".github/") && osdc_graph::is_yaml(&path) {
            let document = yaml::parse(&arenas.get(), FileId(0), &text, "");
            document.ok().and_then(|it| it.root).inspect(|root| gather(*root, &mut scripts));
        }
    }
    scripts.sort();
    scripts.dedup();
    let refused: Vec<_> = scripts.iter().filter(|it| !Script::parse_text(it).is_whole() && bash_accepts(it)).collect();
    println!("{} scripts", scripts.len());
    assert!(!scripts.is_empty() && refused.is_empty(), "of {}: {refused:#?}", scripts.len());
}
