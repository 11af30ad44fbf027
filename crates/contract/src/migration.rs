//! The shape of `data/migration.toml`, which says what each name stands for.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::{Family, Need};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Migration {
    pub amd_runners: Vec<String>,
    pub partner_gpus: Vec<String>,
    pub runner_uid: u32,
    pub prefix_endings: Vec<String>,
    pub determinator_mark: String,
    pub settings: Vec<Setting>,
    pub cautions: Vec<Caution>,
    pub labels: BTreeMap<String, String>,
    pub images: ImageChoices,
    #[serde(default)]
    pub packages: PackageNames,
    pub script_call: ScriptCall,
    pub steps: NewSteps,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Setting {
    pub needs: Vec<Need>,
    pub rule: String,
    pub variable: String,
    pub in_script: String,
    pub in_env: Option<String>,
    pub purpose: String,
    /// A part of the path that the variable leads away from.
    pub old_place: Option<String>,
    #[serde(default)]
    pub signs: Vec<Sign>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sign {
    pub is: Vec<String>,
    #[serde(default)]
    pub near: Vec<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Caution {
    pub sign: Sign,
    #[serde(default)]
    pub with_gpu: bool,
    pub says: String,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct ImageChoices {
    pub cpu: String,
    pub gpu: String,
    pub bare_gpu: String,
    pub cuda_releases: Vec<String>,
    pub bare_programs: Vec<String>,
    pub builder: String,
    pub twins: Vec<Twin>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Twin {
    pub stock: Vec<String>,
    pub twin: String,
    pub tags: Vec<String>,
    pub caveat: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct ScriptCall {
    #[serde(rename = "ref")]
    pub git_ref: String,
    pub default_runner: String,
    pub default_image_folder: String,
    pub image_folder: String,
    pub expands_image: String,
    pub uploads_to_s3: String,
    pub dropped: Vec<String>,
    pub host_only: Vec<String>,
    pub tools: Vec<String>,
    pub docs_variable: String,
    pub mounts: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct NewSteps {
    pub set_up_uv: String,
    pub uv_environment: String,
    pub python_variables: Vec<String>,
    pub assume_role: String,
    pub login: String,
    pub host_folders: Vec<String>,
    pub host_user: String,
    pub local_build: String,
    pub remote_build: String,
    pub remote_build_inputs: Vec<String>,
    pub rebuild_inputs: Vec<String>,
    pub gpu_flag: String,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Wheels {
    pub generator: String,
    pub output: String,
    pub os: String,
    pub package: (String, String),
    pub fleet: String,
    pub osdc_fleet: String,
    pub runner_key: String,
    pub image_key: String,
    pub image_start: String,
    pub gpu_key: String,
    pub enabled: String,
    pub rows: Vec<WheelRow>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct WheelRow {
    pub os: String,
    pub switch: String,
    pub gpu: String,
    pub runner: String,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct PackageNames {
    pub programs: BTreeMap<String, String>,
    pub from_pip: BTreeMap<String, String>,
    pub modules: BTreeMap<String, String>,
    pub of_languages: Vec<String>,
    same: Vec<String>,
    from_debian: BTreeMap<String, String>,
}

impl PackageNames {
    /// The name that a package of the other kind of system has in this one.
    pub fn counterpart(&self, package: &str, family: Family) -> Option<&str> {
        let renamed = match family {
            Family::Rpm => self.from_debian.get(package),
            Family::Debian => self.from_debian.iter().find(|(_, rpm)| *rpm == package).map(|(debian, _)| debian),
            Family::Alpine => return None,
        };
        renamed.or(self.same.iter().find(|it| *it == package)).map(String::as_str)
    }
}
