//! Random scripts whose only inputs are constants and the job's variables.

use proptest::prelude::*;
use proptest::sample::select;

const PRELUDE: &str = "a=x b='p q' c= n=2 list=(one 'two three')\n";

const BY_OPTION: &str = r#"case $c in --to=f*) note f;; --to=*) b=${c#*=};; -x|-fast) note "$c";; *) a=$c;; esac"#;

fn pick(choices: &'static [&'static str]) -> impl Strategy<Value = String> + Clone {
    select(choices).prop_map(String::from)
}

fn word() -> impl Strategy<Value = String> + Clone {
    pick(&[
        "x",
        "fast",
        "'a b'",
        "''",
        "dir/f.tar.gz",
        "\"$a\"",
        "\"$b\"",
        "\"$c\"",
        "\"$MODE\"",
        "\"$NONE\"",
        "\"$LIST\"",
        "\"${c:-$a}\"",
        "\"${NONE-no}\"",
        "\"${NONE:-yes}\"",
        "\"${a:+on}\"",
        "\"${a#*/}\"",
        "\"${a%.*}\"",
        "\"${b// /_}\"",
        "\"${MODE:1:2}\"",
        "\"${MODE^}\"",
        "\"${#a}\"",
        "\"$((n * 3 % 4))\"",
        "\"${list[1]}\"",
        "\"${#list[@]}\"",
        "\"${list[*]}\"",
        "\"$1\"",
        "\"$#\"",
        "\"$(echo $a)\"",
        "\"$(printf '%s-%s' 1 \"$MODE\")\"",
        "\"$a$MODE\"",
    ])
}

fn words() -> impl Strategy<Value = String> + Clone {
    let splitting = pick(&["$b", "$c", "$LIST", "$NONE", "\"${list[@]}\"", "${list[@]}", "\"$@\"", "{1..2}", "v{a,b}"]);
    prop::collection::vec(prop_oneof![word(), splitting], 1..4).prop_map(|words| words.join(" "))
}

fn pattern() -> impl Strategy<Value = String> + Clone {
    pick(&["x", "f*", "'f*'", "*.gz", "?", "[a-m]*", "\"$a\"", "*\\ *", "''", "*"])
}

fn condition() -> impl Strategy<Value = String> + Clone {
    let simple = prop_oneof![
        pick(&["true", "false", "((n > 2))", "[ $n -le 2 ]", "[[ -v c ]]", "[ $# -gt 1 ]", "helper", "helper x y"]),
        (pick(&["-n", "-z"]), word()).prop_map(|(test, word)| format!("[ {test} {word} ]")),
        (word(), pick(&["=", "!="]), word()).prop_map(|(left, test, right)| format!("test {left} {test} {right}")),
        (word(), pattern()).prop_map(|(word, pattern)| format!("[[ {word} == {pattern} ]]")),
        (word(), pick(&["fast", "a", "'p q'"])).prop_map(|(word, text)| format!("echo {word} | grep -q {text}")),
        (word(), pick(&["^f", "[0-9]+$", "a.b"]))
            .prop_map(|(word, expression)| format!("[[ {word} =~ {expression} ]]")),
    ];
    prop_oneof![
        3 => simple.clone(),
        1 => simple.clone().prop_map(|inner| format!("! {inner}")),
        1 => (simple.clone(), pick(&["&&", "||"]), simple).prop_map(|(first, joint, second)| format!("{first} {joint} {second}")),
    ].boxed()
}

fn block() -> impl Strategy<Value = String> {
    let simple = prop_oneof![
        4 => words().prop_map(|words| format!("note {words}")),
        3 => (pick(&["a=", "b=", "c=", "a+=", "export c="]), word()).prop_map(|(start, word)| format!("{start}{word}")),
        1 => (pick(&["list=(", "list+=("]), words()).prop_map(|(start, words)| format!("{start}{words})")),
        1 => words().prop_map(|words| format!("set -- {words}")),
        1 => word().prop_map(|word| format!("read -r a b <<< {word}")),
        1 => (pick(&["declare -g", "export"]), word()).prop_map(|(builtin, word)| format!("name=b; {builtin} \"$name\"={word}")),
        1 => Just(r#"for i in "${!list[@]}"; do note $i "${list[i]}"; done"#.to_owned()),
        1 => (word(), words()).prop_map(|(value, words)| format!("for c in --to={value} -{value} {words}; do\n{BY_OPTION}\ndone")),
        2 => pick(&["n=$((n + 1))", "shift || true", "unset c", ": ${c:=given}", "set +e", "printf -v a '%s.' $n"]),
        1 => condition().prop_map(|test| format!("{test} && exit 0 || true")),
    ];
    simple.prop_recursive(3, 24, 3, |inner| {
        let body = prop::collection::vec(inner, 1..4).prop_map(|lines| lines.join("\n"));
        prop_oneof![
            (condition(), body.clone(), body.clone())
                .prop_map(|(test, a, b)| format!("if {test}; then\n{a}\nelse\n{b}\nfi")),
            (word(), pattern(), pattern(), body.clone(), body.clone())
                .prop_map(|(word, p, q, a, b)| format!("case {word} in\n{p})\n{a}\n;;\n{q}|y)\n{b}\n;;\nesac")),
            (words(), body.clone(), condition(), pick(&["break", "continue"])).prop_map(
                |(words, body, test, jump)| format!("for c in {words}; do\nif {test}; then {jump}; fi\n{body}\ndone")
            ),
            (word(), prop::collection::vec(pattern(), 5), body.clone()).prop_map(|(word, patterns, body)| {
                let arms: String =
                    patterns.iter().zip(1..).map(|(it, arm)| format!("{it}) note arm {arm}; a={arm};;\n")).collect();
                format!("case {word} in\n{arms}*)\n{body}\n;;\nesac")
            }),
            body.clone().prop_map(|body| format!("while ((n++ < 4)); do\n{body}\ndone")),
            body.clone().prop_map(|body| format!("(\n{body}\n)")),
            (condition(), body.clone()).prop_map(|(test, body)| format!("{test} || {{\n{body}\n}}")),
            body,
        ]
    })
}

pub fn script() -> impl Strategy<Value = String> {
    let helper = (word(), pick(&["0", "1", "$#"])).prop_map(|(word, status)| {
        format!("helper() {{\nlocal a={word}\n[ -n \"$a\" ] || return {status}\nnote helper \"$a\"\n[ $# = 0 ]\n}}\n")
    });
    let trap = pick(&["", "", "trap 'note last \"$a\" $n' EXIT\n"]);
    (helper, trap, prop::collection::vec(block(), 2..6))
        .prop_map(|(helper, trap, blocks)| format!("{PRELUDE}{helper}{trap}{}\nnote end\n", blocks.join("\n")))
}
