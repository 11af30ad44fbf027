//! The part of a `Makefile` that some of its targets may run.
//!
//! For `make test` and the rules `test: build`, `build:` and `deploy:`, that is the commands of the first two, and
//! every line that belongs to no rule, such as a variable.

use rustc_hash::FxHashSet;

struct Rule<'t> {
    targets: &'t str,
    /// Its prerequisites, and then its commands.
    lines: Vec<&'t str>,
}

/// With no target it is the first rule that runs. A target that no rule names may be made by any.
pub fn lines_for<'t>(text: &'t str, targets: &[&'t str]) -> Vec<&'t str> {
    let (mut lines, mut rules) = read(text);
    let has_target = |rule: &Rule<'t>, name: &str| words(rule.targets).any(|own| own == name);
    if !targets.iter().all(|name| rules.iter().any(|rule| has_target(rule, name))) {
        return text.lines().collect();
    }
    let first = rules.iter().map(|rule| rule.targets).find(|it| !it.starts_with('.')).filter(|_| targets.is_empty());
    let mut wanted: FxHashSet<&str> = targets.iter().copied().chain(first.into_iter().flat_map(words)).collect();
    // A variable may list targets, and a command may start `make` again.
    let mut seen = 0;
    loop {
        wanted.extend(lines[seen..].iter().flat_map(|line| words(line)));
        seen = lines.len();
        let is_wanted = |rule: &mut Rule<'t>| {
            rule.targets.contains(['%', '$']) || words(rule.targets).any(|it| wanted.contains(it))
        };
        lines.extend(rules.extract_if(.., is_wanted).flat_map(|rule| rule.lines));
        if lines.len() == seen {
            return lines;
        }
    }
}

fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split_whitespace()
}

/// The lines outside all rules, and the rules.
fn read(text: &str) -> (Vec<&str>, Vec<Rule<'_>>) {
    let (mut others, mut rules, mut is_in_rule) = (Vec::new(), Vec::<Rule<'_>>::new(), false);
    for line in crate::comments::code(text).filter(|line| !line.trim().is_empty()) {
        let is_indented = line.starts_with([' ', '\t']);
        let head = line.split_once(':').filter(|(name, rest)| !name.contains('=') && !rest.starts_with('='));
        match (rules.last_mut(), head) {
            (Some(rule), _) if is_indented && is_in_rule => rule.lines.push(line),
            (_, Some((targets, rest))) if !is_indented => rules.push(Rule { targets, lines: vec![rest] }),
            _ => others.push(line),
        }
        is_in_rule = if is_indented { is_in_rule } else { head.is_some() };
    }
    (others, rules)
}

#[cfg(test)]
mod tests {
    const MAKEFILE: &str = "CC := gcc\n.PHONY: deploy\ntest: build\n\tcheck\nbuild:\n\tcompile\ndeploy:\n\tupload\n";

    fn commands(targets: &[&'static str]) -> String {
        super::lines_for(MAKEFILE, targets).into_iter().filter(|line| line.starts_with('\t')).collect()
    }

    #[test]
    fn a_target_runs_its_own_commands_and_those_of_its_prerequisites() {
        assert_eq!(commands(&[]), "\tcheck\tcompile");
        assert_eq!(commands(&["deploy"]), "\tupload");
        assert_eq!(commands(&["elsewhere"]), "\tcheck\tcompile\tupload");
    }
}
