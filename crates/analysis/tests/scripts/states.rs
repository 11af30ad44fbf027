//! Small scripts, each with what it must come to.

use super::{Form, notes};

#[track_caller]
fn check(script: &str, expected: &str) {
    for form in [Form::Step, Form::File] {
        assert_eq!(notes(script, form).join(" "), expected, "as a {form:?}:\n{script}");
    }
}

#[test]
fn a_branch_that_cannot_be_decided_leaves_its_values_unknown() {
    check("a=1 b=1\nif grep -q x log; then a=2; note in; fi\nnote $a $b", "?[in] [?][1]");
    check("if grep -q x log; then a=same; else a=same; fi\nnote $a", "[same]");
}

#[test]
fn a_test_remembers_what_an_earlier_branch_asked() {
    check("a=0\nif grep -q x log; then a=1; fi\nif [ $a = 1 ] && [ $a = 0 ]; then note never; fi\nnote end", "[end]");
}

#[test]
fn a_branch_that_fails_the_step_casts_no_doubt_on_the_rest() {
    check("test -f x || exit 1\nnote after", "[after]");
    check("test -f x || exit 0\nnote after", "?[after]");
}

#[test]
fn functions_have_statuses_arguments_and_locals() {
    check("f() { return 3; note never; }\nf || note $?", "[3]");
    check("f() { local a=$2; shift; note $a $# \"$*\"; }\na=outer\nf x 'y z'\nnote $a", "[y][z][1][y z] [outer]");
    check("if [ $MODE = fast ]; then f() { note one; }; else f() { note two; }; fi\nf", "[one]");
}

#[test]
fn quotes_make_a_pattern_plain() {
    check("case $MODE in '*') note star;; f*) note glob;; esac", "[glob]");
    check("p='f*'\n[[ $MODE == $p ]] && note bare\n[[ $MODE == \"$p\" ]] || note quoted", "[bare] [quoted]");
}

#[test]
fn loops_run_round_by_round() {
    check("for w in $LIST; do [ $w = b ] && continue; note $w; done", "[a] [c]");
    check("n=0\nuntil ((n >= 2)); do n=$((n + 1)); note $n; done", "[1] [2]");
    check("n=0\nwhile grep -q x log; do n=$((n + 1)); done\nnote $n", "[?]");
}

#[test]
fn option_loops_read_their_arguments() {
    let by_shift = "while [ $# -gt 0 ]; do case $1 in --to) to=$2; shift 2;; *) shift;; esac; done";
    check(&format!("set -- -v --to \"$MODE\" x\n{by_shift}\nnote $to"), "[fast]");
    check("set -- -ab value\nwhile getopts ab: flag; do note $flag $OPTARG; done", "[a] [b][value]");
}

#[test]
fn parameters_are_expanded() {
    check("p=dir/a.tar.gz\nnote ${p##*/} ${p%%.*} ${p/a/b} ${#p} ${p:4:1}", "[a.tar.gz][dir/a][dir/b.tar.gz][12][a]");
    check(": ${NONE:=filled}\nnote $NONE ${MODE:+set} ${MODE^^}", "[filled][set][FAST]");
}

#[test]
fn a_variable_or_an_array_may_hold_the_command() {
    check("line=(note 'a b')\nline+=(c)\n\"${line[@]}\" d", "[a b][c][d]");
    check("line=\"note --mode=$MODE $LIST\"\n$line", "[--mode=fast][a][b][c]");
    check("eval \"note $MODE\"", "[fast]");
}

#[test]
fn wrappers_are_looked_through() {
    check("sudo -u ci timeout 5 env A=1 note x", "[x]");
    check("where=\"-n $MODE\"\nconda run $where note x", "[x]");
}

#[test]
fn the_shells_options_decide_what_follows_a_failure() {
    check("set +o errexit\nfalse\nnote on", "[on]");
    check("if false | true; then note plain; fi\nset -o pipefail\nif false | true; then note never; fi", "[plain]");
}

#[test]
fn a_subshell_keeps_its_changes_and_a_sourced_file_does_not() {
    check("a=1\n(a=2)\nb=$(a=3; echo $a)\nnote $a $b", "[1][3]");
    check(". ci/library.sh\ngreet $FROM_LIBRARY", "[hello][yes]");
    check("a=hidden\nexport b=seen\nbash -c 'note \"$a\" \"$b\"'", "[?][seen]");
}

#[test]
fn the_indices_of_an_array_lead_to_its_items() {
    check("list=(one \"$MODE\")\nfor i in \"${!list[@]}\"; do note $i ${list[i]}; done", "[0][one] [1][fast]");
    check("list=()\nfor i in \"${!list[@]}\"; do note never; done\nnote end", "[end]");
}

#[test]
fn a_loop_over_options_gives_each_to_its_arm() {
    let by_name = "for word in \"$@\"; do case $word in --to=*) to=${word#*=};; --dry) note dry;; -*) note other;; \
                   *) note plain $word;; esac; done";
    check(
        &format!("set -- --to=$MODE --dry \"--$MODE\" $MODE\n{by_name}\nnote $to"),
        "[dry] [other] [plain][fast] [fast]",
    );
    check(&format!("set -- \"--to=$(date)\"\n{by_name}\nnote \"$to\""), "[?]");
}

#[test]
fn a_long_case_takes_the_first_arm_that_matches() {
    let long = |word: &str| {
        format!("case {word} in a) note a;; b|c) note b;; f*) note f;; fast) note late;; *) note else;; esac")
    };
    check(&long("$MODE"), "[f]");
    check(&long("\"$NONE\""), "[else]");
    check(&long("$(date)"), "?[a] ?[b] ?[f] ?[late] ?[else]");
}

#[test]
fn a_function_may_take_the_name_of_a_builtin() {
    check("echo() { note \"$@\"; }\necho plain", "[plain]");
}

#[test]
fn a_computed_name_is_assigned_like_any_other() {
    check("a=old n=a\ndeclare \"$n\"=new\nnote $a", "[new]");
    check(
        "put() { declare -g \"$1=$2\"; local \"$1_own=x\"; }\na_own=kept\nput a $MODE\nnote $a $a_own",
        "[fast][kept]",
    );
    check("export \"on_$MODE=a=b\"\nbash -c 'note $on_fast'", "[a=b]");
}

#[test]
fn settings_that_are_loaded_out_of_sight_may_replace_a_default() {
    for load in ["export $(cat ci.env)", ". ./made.sh", "source <(settings)", "eval \"$(settings)\""] {
        check(&format!("A=1 B=${{NONE:-2}} C=$MODE\n{load}\nnote $A $B $C"), "[?][?][fast]");
    }
    check("A=1\n. /etc/os-release\n. ~/.bashrc\n. venv/bin/activate\neval \"$(ssh-agent)\"\nnote $A", "[1]");
    check("own=1\n. ./made.sh\nnote $own", "[1]");
    check("A_1=1 B=2\nexport \"A_$(date)=3\"\nnote $A_1 $B", "[?][2]");
    check("pick() { local -n chosen=$1; chosen=2; }\na=1 b=1\npick a\nnote $a $b", "[?][1]");
}

#[test]
fn what_eval_cannot_see_may_be_several_words() {
    check("eval set -- \"$(getopt a: \"$@\")\"\nshift 2\nnote on", "[on]");
}

#[test]
fn the_last_trap_for_exit_runs_at_the_end() {
    check("trap 'note first' EXIT\ntrap 'note $a' INT EXIT\na=late\nnote body\nexit 0", "[body] [late]");
    check("trap 'note never' EXIT\ntrap - EXIT\ntrap 'note never' ERR\nnote body", "[body]");
}

#[test]
fn a_container_is_on_linux() {
    check("case $(uname -s) in Darwin) note never;; Linux) note $RUNNER_OS;; esac", "[Linux]");
    check("note $(uname -m)", "[?]");
}

#[test]
fn grep_finds_plain_text_in_a_known_value() {
    check("echo $MODE | grep -q as && note pipe\ngrep -qF slow <<< \"$MODE\" || note string", "[pipe] [string]");
    check("if echo $MODE | grep -qv as; then note inverse; fi", "?[inverse]");
}

#[test]
fn a_pattern_of_files_is_no_known_text() {
    check("if echo dist/*.whl | grep -q linux; then note built; fi", "?[built]");
}

#[test]
fn a_silenced_change_of_folder_is_no_question() {
    check("cd ci > /dev/null && note there\nnote end", "[there] [end]");
}
