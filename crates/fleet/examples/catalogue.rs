//! Prints the built-in catalogue from clones of ci-infra and test-infra. Their history gives the retired labels.

use std::collections::BTreeMap;
use std::error::Error;
use std::process::Command;

use osdc_fleet::definitions::{CLUSTERS_PATH, Definitions, MODULES_FOLDER};
use osdc_fleet::{Catalogue, Fleet, Instances, LabelFlaw, OsdcName, Overheads, Runner, RunnerConfig, Verdict};
use osdc_syntax::{Arenas, FileId, yaml};

type Outcome<T> = Result<T, Box<dyn Error>>;

/// A clone, and the commit to read.
struct Checkout {
    folder: String,
    commit: String,
}

impl Checkout {
    fn git(&self, arguments: &[&str]) -> Outcome<String> {
        let output = Command::new("git").args(["-C", &self.folder]).args(arguments).output()?;
        if !output.status.success() {
            return Err(String::from_utf8_lossy(&output.stderr).into());
        }
        Ok(String::from_utf8(output.stdout)?)
    }

    fn read(&self, path: &str) -> Outcome<String> {
        self.git(&["show", &format!("{}:{path}", self.commit)])
    }

    /// Each line that was ever removed from `paths`, with the day of its last removal.
    fn removed_lines(&self, paths: &str) -> Outcome<Vec<(String, String)>> {
        let log =
            self.git(&["log", "--reverse", "--no-renames", "--patch", "--format=day %cs", &self.commit, "--", paths])?;
        let mut day = "";
        let removed = log.lines().filter_map(|line| {
            day = line.strip_prefix("day ").unwrap_or(day);
            Some((line.strip_prefix('-')?.to_owned(), day.to_owned()))
        });
        Ok(removed.collect())
    }
}

fn main() -> Outcome<()> {
    let clones = std::env::args().skip(1).map(|argument| {
        let (folder, commit) = argument.rsplit_once('@').unwrap_or((&argument, "HEAD"));
        Checkout { folder: folder.to_owned(), commit: commit.to_owned() }
    });
    let [ci_infra, test_infra] = &clones.collect::<Vec<_>>()[..] else {
        return Err("usage: catalogue CI_INFRA[@COMMIT] TEST_INFRA[@COMMIT]".into());
    };
    let arenas = Arenas::default();
    let arena = arenas.get();
    let parse =
        |text: String| yaml::parse(&arena, FileId(0), arena.str(&text), "").ok().and_then(|document| document.root);
    let listing = ci_infra.git(&["ls-tree", "-r", "--name-only", &ci_infra.commit, CLUSTERS_PATH, MODULES_FOLDER])?;
    let paths =
        listing.lines().filter(|path| *path == CLUSTERS_PATH || path.contains("/defs/") && path.ends_with(".yaml"));
    let files = paths.map(|path| Ok((path, parse(ci_infra.read(path)?)))).collect::<Outcome<Vec<_>>>()?;

    let contract = osdc_contract::Contract::built_in();
    let mut catalogue =
        Catalogue::built_in(Instances::new(&BTreeMap::new()), RunnerConfig::default(), contract.prefixes.clone());
    let definitions = Definitions::read(files.into_iter());
    catalogue.use_definitions(&definitions);
    for (name, runner) in &mut catalogue.osdc {
        let first = definitions.first_node(&contract.prefixes.usual, name, &catalogue.instances, &Overheads::default());
        runner.node = first.map(|(node, _)| node);
    }
    catalogue.use_scale_configs(parse(test_infra.read(&contract.files.ec2_catalogues[0])?).into_iter());
    let names = ci_infra.removed_lines("osdc/modules/arc-runners*/defs/*")?.into_iter().filter_map(|(line, day)| {
        let name = line.strip_prefix("  name: ")?.trim();
        OsdcName::parse(name).is_ok().then(|| (name.to_owned(), day))
    });
    let labels = test_infra.removed_lines(&contract.files.ec2_catalogues[0])?.into_iter().filter_map(|(line, day)| {
        let label = line.strip_prefix("  ")?.strip_suffix(':')?;
        (Fleet::of(label, &contract.prefixes) == Fleet::Ec2 && contract.prefixes.strip_ec2(label) == label)
            .then(|| (label.to_owned(), day))
    });
    catalogue.retired = names.chain(labels).collect();
    catalogue.retired.retain(|name, _| !catalogue.osdc.contains_key(name) && !catalogue.ec2.contains_key(name));
    // PyTorch's mapping can be newer than the clone. Such a runner is taken to have the prefixes of the one most like it.
    for name in contract.migration.labels.values() {
        let label = catalogue.usual_label(name);
        if let Verdict::Unknown { flaw: LabelFlaw::Absent, nearest: Some(nearest) } = catalogue.judge(&label) {
            let prefixes = catalogue.osdc[catalogue.split_prefix(&nearest).1].clusters.keys();
            let clusters = prefixes.map(|prefix| (prefix.clone(), Vec::new())).collect();
            catalogue.osdc.insert(name.clone(), Runner { hardware: catalogue.hardware(&label), clusters, node: None });
        }
    }
    print!("{}", catalogue.to_table(ci_infra.git(&["show", "--no-patch", "--format=%cs", &ci_infra.commit])?.trim()));
    Ok(())
}
