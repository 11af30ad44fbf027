//! What is known of an image: from its address, and from its Dockerfile where this repository builds it.

use std::sync::Arc;

use osdc_contract::ImageFacts;
use osdc_graph::{Origin, Role, Step, normalize};
use osdc_steps::dockerfile;
use osdc_syntax::comments::code_holds;

use crate::World;

impl<'a> World<'a> {
    /// A part of the address that is not known is written in angle brackets.
    pub fn image(&self, address: &str) -> Arc<ImageFacts> {
        self.caches.images.get(address, || {
            let told = self.contract.image(address);
            let built = self.dockerfile_of(address).and_then(|path| self.built_from(&path));
            Arc::new(match built {
                Some(built) => told.or(built),
                None => told,
            })
        })
    }

    pub fn built_from(&self, path: &str) -> Option<ImageFacts> {
        let folder = path.rsplit_once('/').map_or("", |(folder, _)| folder);
        let around =
            folder.rsplit_once('/').map_or(folder, |(above, _)| if above.contains('/') { above } else { folder });
        let paths = self.files_near(around).into_iter().filter(|path| path.ends_with("user.sh"));
        let scripts: Vec<&str> = paths.filter_map(|path| self.local_text(&path)).collect();
        dockerfile::read(self.contract, self.local_text(path)?, &scripts)
    }

    /// Those in a folder and right below it.
    pub fn dockerfiles_in(&self, folder: &str) -> Vec<String> {
        self.files_near(folder).into_iter().filter(|path| path.ends_with("/Dockerfile")).collect()
    }

    fn local_text(&self, path: &str) -> Option<&'a str> {
        Some(self.project.open(&Origin::Local, path, Role::Script)?.text)
    }

    fn files_near(&self, folder: &str) -> Vec<String> {
        let entries = self.project.entries_near(&Origin::Local, folder);
        let mut paths: Vec<String> = entries.into_iter().map(|(path, _)| path).collect();
        paths.sort();
        paths
    }

    fn dockerfile_of(&self, address: &str) -> Option<String> {
        let (images, name) = (&self.contract.ci_images, self.project.name.as_ref()?);
        if let Some(rest) = address.strip_prefix(&images.registry) {
            let tag = rest.strip_prefix(name.name())?.strip_prefix('/')?.strip_prefix(&images.short_prefix)?;
            return self.of_ci_image(tag);
        }
        let is_own = address.to_ascii_lowercase().split('/').any(|part| part == name.owner());
        is_own.then(|| self.of_pushed_image(address)).flatten()
    }

    /// A script picks the Dockerfile. Where there are several, the tag must name the folder of just one.
    fn of_ci_image(&self, tag: &str) -> Option<String> {
        // Then the last stage need not be the one that is built.
        if self.local_text(&self.contract.files.image_script).is_some_and(|script| code_holds(script, "--target")) {
            return None;
        }
        let mut paths = self.dockerfiles_in(&self.contract.migration.script_call.default_image_folder);
        if paths.len() > 1 {
            paths.retain(|path| {
                path.rsplit('/').nth(1).is_some_and(|folder| folder.split('-').all(|word| tag.contains(word)))
            });
        }
        paths.pop().filter(|_| paths.is_empty())
    }

    /// The one step that pushes under this very address.
    fn of_pushed_image(&self, address: &str) -> Option<String> {
        let name = self.project.name.as_ref()?;
        let spelt_out = |tag: &str| {
            let tag = tag.replace(' ', "").replace("${{github.repository}}", name.as_str());
            tag.replace("${{github.repository_owner}}", name.owner())
        };
        let pushes_it = |step: &&Step<'a>| {
            let tags = step.input("tags").and_then(|tags| tags.value.text()).unwrap_or_default();
            step.is("docker/build-push-action")
                && tags.split([',', '\n']).any(|tag| spelt_out(tag).eq_ignore_ascii_case(address))
        };
        let find =
            || self.project.local_workflows_with(|text| text.contains("build-push-action")).map(|it| it.file).collect();
        let workflows =
            self.caches.image_pushers.get_or_init(find).iter().filter_map(|id| self.project.file(*id).workflow());
        let mut steps = workflows.flat_map(|workflow| &workflow.jobs).flat_map(|job| &job.steps).filter(pushes_it);
        let step = steps.next().filter(|step| steps.next().is_none() && step.input("target").is_none())?;
        match (step.input("file"), step.input("context")) {
            (Some(file), _) => normalize(file.value.literal()?),
            (None, Some(context)) => normalize(&format!("{}/Dockerfile", context.value.literal()?)),
            (None, None) => Some("Dockerfile".to_owned()),
        }
    }
}
