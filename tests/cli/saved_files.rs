//! Files as people really save them, and files that cannot be read.

use crate::support::{Sandbox, text};

const PULL: &str = ".github/workflows/pull.yml";

/// Each finding's rule, message and the text under it.
fn findings(sandbox: &Sandbox) -> Vec<(String, String, String)> {
    let describe = |it: serde_json::Value| {
        (text(&it["rule"]).into(), text(&it["message"]).into(), sandbox.text_at(&it["location"]))
    };
    sandbox.findings(&[]).into_iter().map(describe).collect()
}

#[test]
fn the_way_a_file_is_written_does_not_change_its_findings() {
    let expected = findings(&Sandbox::example());
    type Rewrite = fn(&str) -> String;
    let rewrites: [(&str, Rewrite); 7] = [
        ("CRLF", |text| text.replace('\n', "\r\n")),
        ("a BOM", |text| format!("\u{feff}{text}")),
        ("no final newline", |text| text.trim_end().to_owned()),
        ("non-ASCII text", |text| text.replace("config: \"", "config: \"é😀").replace("name: pull", "name: püll")),
        ("flow style", |text| {
            text.replace("needs:\n      - get-label-type\n      - build", "needs: [get-label-type, build]")
        }),
        ("anchors", |text| {
            text.replacen("compiler: gcc11", "compiler: &cc gcc11", 1).replace("compiler: gcc11", "compiler: *cc")
        }),
        ("folded expressions", |text| text.replace("use-arc: ${{ ", "use-arc: >-\n        ${{\n        ")),
    ];
    for (name, rewrite) in rewrites {
        let sandbox = Sandbox::example();
        let clean = sandbox.read(PULL);
        assert_ne!(rewrite(&clean), clean, "{name}");
        sandbox.write(PULL, rewrite(&clean));
        assert_eq!(findings(&sandbox), expected, "{name}");
    }
}

#[test]
fn columns_count_characters_in_every_format() {
    let sandbox = Sandbox::with_workflow("\u{feff}{name: é😀, on: push, jobs: {a: {runs-on: x, needs: gone}}}");
    assert!(sandbox.run(&["--format", "short"]).stdout.contains("ci.yml:1:52:"));
    assert!(sandbox.run(&[]).stdout.contains("ci.yml:1:52]"));
    assert!(sandbox.run(&["--format", "github"]).stdout.contains("col=52,endColumn=56"));
    assert!(sandbox.run(&["--format", "sarif"]).stdout.contains("\"startColumn\": 52"));
}

#[test]
fn a_file_that_cannot_be_read_is_one_finding_and_the_rest_are_linted() {
    let others = Sandbox::example().findings(&[]).len();
    for (bytes, cause) in [
        (&b""[..], "empty"),
        (b"\x89PNG\0\0", "binary"),
        (b"\xff\xfeo\0n\0", "UTF-16"),
        (b"on: push\nname: caf\xe9\n", "line 2 is not UTF-8"),
        (b"on: push\njobs:\n  a: [\n", "invalid YAML"),
        (b"on: push\n<<<<<<< HEAD\na: 1\n=======\na: 2\n>>>>>>> b\n", "merge conflict"),
        (b"on: push\nname:\xc2\xa0a\njobs: {}\n", "no-break space"),
        (b"- a list\n", "mapping"),
    ] {
        let sandbox = Sandbox::example();
        sandbox.write(".github/workflows/broken.yml", bytes);
        let found = sandbox.findings(&[]);
        assert_eq!(found.len(), others + 1, "{cause}");
        assert!(found[0]["rule"] == "invalid-syntax" && text(&found[0]["message"]).contains(cause), "{}", found[0]);
        assert!(sandbox.run(&[]).stdout.contains("broken.yml:"), "{cause}");
    }
}
