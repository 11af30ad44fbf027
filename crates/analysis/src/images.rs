//! What is known of the images that jobs run in.

use std::sync::Arc;

use osdc_contract::{ImageArch, ImageFacts};
use osdc_fleet::Arch;
use osdc_flow::Run;

use crate::Context;

impl<'a> Context<'a> {
    pub fn image(&self, address: &str) -> Arc<ImageFacts> {
        self.literal_world().image(address)
    }

    pub fn image_of(&self, run: &Run<'a>) -> Option<Arc<ImageFacts>> {
        run.image.map(|image| self.image(image.shown))
    }

    /// The image in which a job's steps run, with its address: its container's, or the runner's own.
    pub fn image_of_steps(&self, run: &Run<'a>) -> Option<(&'a str, Arc<ImageFacts>)> {
        let address = if run.has_container() { run.image?.shown } else { self.runners_image(run)? };
        Some((address, self.image(address)))
    }

    /// Absent for an image of several architectures, too.
    pub fn image_arch(&self, address: &str) -> Option<Arch> {
        match self.image(address).arch? {
            ImageArch::X86 => Some(Arch::X86),
            ImageArch::Aarch64 => Some(Arch::Arm),
            ImageArch::Any => None,
        }
    }
}
