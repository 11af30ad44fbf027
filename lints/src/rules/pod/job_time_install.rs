use osdc_report::Finding;

use crate::Context;
use crate::knowledge::{Family, INSTALL_VERBS};
use crate::steps::Group;

pub(crate) fn check<'a>(cx: &Context<'a>, pods: &[Group<'_, 'a>], findings: &mut Vec<Finding>) {
    for pod in pods {
        for (shell, command) in
            pod.commands(INSTALL_VERBS.into_iter()).filter(|(shell, _)| cx.is_local(shell.text.scalar.span))
        {
            if Family::of_package_manager(command.program()).is_some()
                && INSTALL_VERBS.iter().any(|verb| command.has_argument(verb))
            {
                let finding = Finding::note(shell.span_of(command), "this installs system packages on every run")
                    .consequence("each pod downloads them again, and fails when a mirror does")
                    .help("put them in the job's image");
                pod.report_command(shell, command, finding, findings);
            }
        }
    }
}
