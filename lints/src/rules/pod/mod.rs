//! Rules about what runs inside a pod or a container.

mod bashism_without_shell;
mod buildx_bootstrap;
mod container_volume;
mod docker_in_pod;
mod ec2_only_step;
mod hash_files_in_pod;
mod hf_cache_write;
mod hook_refuses_step;
mod host_path;
mod ignored_container_option;
mod job_time_install;
mod long_role_session;
mod missing_aws_credentials;
mod missing_container;
mod missing_gpus_option;
mod missing_tool;
mod node_cpu_count;
mod package_manager_mismatch;
mod relative_action;
mod service_in_pod;
mod setup_python_in_pod;
mod sudo_in_pod;
mod unexpanded_image;
mod unresolved_placeholder;
mod workspace_owner;
mod workspace_removed;

rules! {
    pod;
    missing_container: "missing-container", Error, Job, [Plan],
        "An OSDC job with no `container`";
    docker_in_pod: "docker-in-pod", Error, Job, [Plan],
        "A command or an action that needs Docker, in a pod";
    ec2_only_step: "ec2-only-step", Error, Job, [Plan],
        "A step that works only on an EC2 machine, in a pod";
    relative_action: "relative-action", Error, Job, [Plan],
        "A step's `uses: ./…`, in a pod";
    buildx_bootstrap: "buildx-bootstrap", Warning, Job, [Plan],
        "Waiting for a remote builder that may be cold";
    host_path: "host-path", Warning, Job, [Plan],
        "A path of the host, used inside a container";
    bashism_without_shell: "bashism-without-shell", Error, Job, [Plan],
        "Bash syntax in a step that runs under `sh`";
    package_manager_mismatch: "package-manager-mismatch", Error, Job, [Plan],
        "A package manager that the image lacks";
    missing_aws_credentials: "missing-aws-credentials", Error, Job, [Plan],
        "A use of AWS in a pod that has assumed no role";
    hf_cache_write: "hf-cache-write", Warning, Job, [Plan],
        "A write to the read-only Hugging Face cache";
    node_cpu_count: "node-cpu-count", Warning, Job, [Plan],
        "A count of the node's CPUs, not the pod's";
    container_volume: "container-volume", Warning, Job, [Plan],
        "A bind mount of a host path, in a pod";
    missing_tool: "missing-tool", Error, Job, [Plan],
        "An image that lacks what the pod, a checkout or a command needs";
    ignored_container_option: "ignored-container-option", Warning, Job, [Plan],
        "An option of `container` that a pod does not apply";
    service_in_pod: "service-in-pod", Error, Job, [Plan],
        "A service that is reached by name, or shares a port, in a pod";
    workspace_removed: "workspace-removed", Error, Job, [Plan],
        "Removing the workspace itself, in a pod";
    workspace_owner: "workspace-owner", Warning, Job, [Plan],
        "Git run as root in a checkout that the runner's user owns";
    hash_files_in_pod: "hash-files-in-pod", Warning, Job, [Plan],
        "`hashFiles()` in a pod, where it finds nothing";
    hook_refuses_step: "hook-refuses-step", Error, Job, [Plan],
        "A variable or a working folder with which a pod does not start a step";
    unexpanded_image: "unexpanded-image", Error, Job, [Plan],
        "A `ci-image:` short name where a full address is needed";
    unresolved_placeholder: "unresolved-placeholder", Error, Job, [File],
        "A placeholder that a migration left";
    job_time_install: "job-time-install", Note, Advice, [Plan],
        "System packages installed on every run";
    sudo_in_pod: "sudo-in-pod", Note, Advice, [Plan],
        "`sudo` in a pod";
    setup_python_in_pod: "setup-python-in-pod", Note, Advice, [Plan],
        "`setup-python` where `setup-uv` is the custom";
    missing_gpus_option: "missing-gpus-option", Note, Advice, [Plan],
        "A GPU pod whose container does not say `--gpus all`";
    long_role_session: "long-role-session", Note, Advice, [Plan],
        "A session longer than `role/arc` allows";
}
