//! The config's `[knowledge]`, which adds records to the contract, and takes facts out of the built-in ones.

use serde::Deserialize;
use toml::{Table, Value};

use crate::{ActionRecord, Contract, ImageEntry, Need, Program};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Knowledge {
    images: Vec<ImageEntry>,
    programs: Vec<Program>,
    /// A record whose `is` has subcommands reads better under this name.
    commands: Vec<Program>,
    actions: Vec<ActionRecord>,
    /// Each is `LIST.KEY` or `LIST.KEY=VALUE`.
    forget: Vec<String>,
    ec2_only_actions: Vec<String>,
    aws_actions: Vec<String>,
    aws_commands: Vec<String>,
    docker_commands: Vec<String>,
    permissive_owners: Vec<String>,
}

impl Knowledge {
    pub fn check(&self) -> Result<(), String> {
        if !self.images.iter().all(ImageEntry::has_pattern) {
            return Err("an entry of `knowledge.images` needs `contains` or `name`".to_owned());
        }
        let is_fact = |fact: &&String| {
            let Some((list, key, _)) = parts_of(fact) else { return false };
            // A wrong value is a sign that the key itself exists.
            let probe = format!("{list} = [{{ {key} = 1.5 }}]");
            toml::from_str::<Knowledge>(&probe).is_err_and(|error| {
                !error.message().starts_with("unknown field")
                    && key.chars().all(|it| it.is_ascii_lowercase() || it == '-')
            })
        };
        match self.forget.iter().find(|fact| !is_fact(fact)) {
            Some(fact) => Err(format!("`knowledge.forget` holds `{fact}`, which is no key such as `programs.chore`")),
            None => Ok(()),
        }
    }

    pub(crate) fn forget_in(&self, built_in: &mut Table) {
        for (list, key, value) in self.forget.iter().filter_map(|fact| parts_of(fact)) {
            forget(built_in.get_mut(list), key, value);
        }
    }
}

fn parts_of(fact: &str) -> Option<(&str, &str, Option<&str>)> {
    let (list, rest) = fact.split_once('.').filter(|(list, _)| matches!(*list, "programs" | "actions" | "images"))?;
    Some(rest.split_once('=').map_or((list, rest, None), |(key, value)| (list, key, Some(value))))
}

fn forget(records: Option<&mut Value>, key: &str, value: Option<&str>) {
    let records = records.and_then(Value::as_array_mut).into_iter().flatten();
    for record in records.filter_map(Value::as_table_mut) {
        if value.is_none() || record.get(key).and_then(Value::as_str) == value {
            record.remove(key);
        }
        ["commands", "tags"].into_iter().for_each(|inner| forget(record.get_mut(inner), key, value));
    }
}

impl Contract {
    /// What is learnt comes before what is built in, and so beats it.
    pub(crate) fn learn(&mut self, knowledge: Knowledge) {
        // A command that is only named has the exceptions of the first built-in one with its need.
        let named =
            [(Need::Aws, knowledge.aws_commands), (Need::Daemon, knowledge.docker_commands)].map(|(need, is)| {
                let model = self.programs.records().iter().find(|it| it.needs == Some(need));
                Program { is, needs: Some(need), ..model.cloned().unwrap_or_default() }
            });
        let actions = [(Need::Machine, knowledge.ec2_only_actions), (Need::Aws, knowledge.aws_actions)]
            .map(|(need, is)| ActionRecord { is, needs: Some(need), ..ActionRecord::default() });
        self.images.splice(..0, knowledge.images);
        self.programs.prepend(knowledge.programs.into_iter().chain(knowledge.commands).chain(named).collect());
        self.actions.prepend(knowledge.actions.into_iter().chain(actions).collect());
        let is_permissive =
            |owner: &String| knowledge.permissive_owners.iter().any(|it| it.eq_ignore_ascii_case(owner));
        self.repositories.restricted_owners.retain(|owner| !is_permissive(owner));
    }
}
