use osdc_report::Finding;

use crate::Context;
use crate::steps::Group;

pub(crate) fn check<'a>(cx: &Context<'a>, pods: &[Group<'_, 'a>], findings: &mut Vec<Finding>) {
    for pod in pods {
        for (shell, command) in
            pod.commands(["sudo"].into_iter()).filter(|(shell, it)| it.sudo && cx.is_local(shell.text.scalar.span))
        {
            let finding =
                Finding::note(shell.text.scalar.at(command.full_range).span(), "`sudo` is seldom needed in a pod")
                    .consequence("most images run as root, and many have no `sudo`")
                    .help("drop it, unless the image runs as another user");
            pod.report_command(shell, command, finding, findings);
        }
    }
}
