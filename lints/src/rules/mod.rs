//! The list of rules. Each is `<group>/<name>.rs`, with its page in `<name>.md` and its cases in `<name>.cases.md`.

use osdc_report::Severity;

use crate::registry::{Check, Kind, Rule};

/// Declares each rule's module and registers it, so that a rule is named in one place.
macro_rules! rules {
    ($($group:ident { $($module:ident: $id:literal, $severity:ident, $kind:ident, $check:ident, $summary:literal;)* })*) => {
        $(pub(crate) mod $group { $(pub(crate) mod $module;)* })*

        pub(crate) const ALL: &[Rule] = &[$($(Rule {
            id: $id,
            group: stringify!($group),
            summary: $summary,
            severity: Severity::$severity,
            page: include_str!(concat!(stringify!($group), "/", stringify!($module), ".md")),
            kind: Kind::$kind,
            check: rules!(@check $check $group $module),
        },)*)*];
    };
    (@check Ignores $group:ident $module:ident) => { Check::Ignores };
    (@check $check:ident $group:ident $module:ident) => { Check::$check($group::$module::check) };
}

rules! {
    graph {
        invalid_syntax: "invalid-syntax", Error, Load, File, "A file that GitHub cannot read";
        limit_exceeded: "limit-exceeded", Error, Load, Repository, "A file that is too large, deep or wide to check";
        duplicate_key: "duplicate-key", Error, Load, File, "A key written twice in one mapping";
        unknown_job: "unknown-job", Error, Load, File, "A reference to a job that does not exist";
        dependency_cycle: "dependency-cycle", Error, Load, Repository, "Jobs or workflows that wait for each other";
        unknown_callee: "unknown-callee", Error, Load, File, "A workflow or action that does not exist";
        unknown_input: "unknown-input", Error, Load, File, "An input that the callee does not declare";
        missing_input: "missing-input", Error, Load, File, "A required input that is not passed";
        unknown_output: "unknown-output", Error, Job, File, "An output that is not declared";
        input_type_mismatch: "input-type-mismatch", Error, Job, Plan, "A value of the wrong type for an input";
        unavailable_context: "unavailable-context", Error, Load, File, "A context or function used where it does not exist";
        unused_ignore: "unused-ignore", Warning, Load, Ignores, "An ignore comment that silences nothing";
    }
    playbook {
        missing_check_experiments: "missing-check-experiments", Error, Job, File, "Jobs follow `use-arc`, but `arc` is never considered";
        missing_needs: "missing-needs", Error, Job, File, "A job reads another that it does not need directly";
        missing_ci_docker_hash: "missing-ci-docker-hash", Error, Job, Plan, "An OSDC job's CI image lacks its hash";
        mixed_pattern: "mixed-pattern", Error, Job, Plan, "The runner prefix and `use-arc` can disagree";
        missing_toolchain: "missing-toolchain", Warning, Job, Repository, "An OSDC job does not name its Python, compiler or CUDA";
        toolchain_mismatch: "toolchain-mismatch", Error, Job, Repository, "A toolchain input contradicts the image";
        unquoted_version: "unquoted-version", Error, Job, File, "A version such as 3.10 that YAML reads as a number";
        stale_ecr_role: "stale-ecr-role", Warning, Job, Plan, "A migrated job still passes the ECR role";
        unmapped_runner_label: "unmapped-runner-label", Error, Job, Plan, "A label that `arc.yaml` cannot translate";
    }
    runners {
        missing_runner_prefix: "missing-runner-prefix", Error, Job, Plan, "An OSDC label without its provider's prefix";
        unknown_runner_label: "unknown-runner-label", Error, Job, Plan, "A label that no runner has";
        retired_runner_label: "retired-runner-label", Error, Job, Plan, "A label that no runner has any more";
        label_gets_no_node: "label-gets-no-node", Error, Job, Plan, "A label that is defined, but can get no node in any cluster";
        release_runner_misuse: "release-runner-misuse", Error, Job, Plan, "A release runner reached from a pull request or a ciflow tag";
        bad_runner_mapping: "bad-runner-mapping", Error, Job, Repository, "An `arc.yaml` entry with a wrong target";
        arch_mismatch: "arch-mismatch", Error, Job, Plan, "An image or a build of another architecture than the runner";
        gpu_mismatch: "gpu-mismatch", Error, Job, Plan, "A GPU that the job cannot use";
    }
    access {
        insufficient_permissions: "insufficient-permissions", Error, Load, File, "A callee asks for more than its caller grants";
        missing_id_token: "missing-id-token", Error, Job, Plan, "An AWS role assumed without `id-token: write`";
        missing_secrets: "missing-secrets", Error, Load, File, "A secret that a call does not pass";
        missing_environment: "missing-environment", Warning, Job, Repository, "A secret of an environment, used outside it";
        fork_pr_credentials: "fork-pr-credentials", Warning, Job, Plan, "A step that needs credentials which a fork's pull request lacks";
        broad_permissions: "broad-permissions", Note, Advice, File, "Write access granted to a whole workflow";
    }
    pod {
        missing_container: "missing-container", Error, Job, Plan, "An OSDC job with no `container`";
        docker_in_pod: "docker-in-pod", Error, Job, Plan, "A command that needs a Docker daemon, in a pod";
        ec2_only_step: "ec2-only-step", Error, Job, Plan, "A step that works only on an EC2 machine, in a pod";
        relative_action: "relative-action", Error, Job, Plan, "A step's `uses: ./…`, in a pod";
        buildx_bootstrap: "buildx-bootstrap", Warning, Job, Plan, "Waiting for a remote builder that may be cold";
        host_path: "host-path", Warning, Job, Plan, "A path of the host, used inside a container";
        bashism_without_shell: "bashism-without-shell", Error, Job, Plan, "Bash syntax in a step that runs under `sh`";
        package_manager_mismatch: "package-manager-mismatch", Error, Job, Plan, "A package manager that the image lacks";
        missing_aws_credentials: "missing-aws-credentials", Error, Job, Plan, "A use of AWS in a pod that has assumed no role";
        hf_cache_write: "hf-cache-write", Warning, Job, Plan, "A write to the read-only Hugging Face cache";
        node_cpu_count: "node-cpu-count", Warning, Job, Plan, "A count of the node's CPUs, not the pod's";
        container_volume: "container-volume", Warning, Job, Plan, "A bind mount of a host path, in a pod";
        unexpanded_image: "unexpanded-image", Error, Job, Plan, "A `ci-image:` short name where a full address is needed";
        unresolved_placeholder: "unresolved-placeholder", Error, Job, File, "A placeholder that a migration left";
        job_time_install: "job-time-install", Note, Advice, Plan, "System packages installed on every run";
        sudo_in_pod: "sudo-in-pod", Note, Advice, Plan, "`sudo` in a pod";
        setup_python_in_pod: "setup-python-in-pod", Note, Advice, Plan, "`setup-python` where `setup-uv` is the custom";
        missing_gpus_option: "missing-gpus-option", Note, Advice, Plan, "A GPU pod whose container does not say `--gpus all`";
        long_role_session: "long-role-session", Note, Advice, File, "A session longer than `role/arc` allows";
    }
    triggers {
        tag_starts_nothing: "tag-starts-nothing", Warning, Job, Plan, "A ref pushed with the default token, which starts no workflow";
        dead_ciflow_tag: "dead-ciflow-tag", Warning, Job, Repository, "A ciflow label that starts nothing";
        uncancelled_ciflow_run: "uncancelled-ciflow-run", Note, Job, Plan, "A ciflow run that the next push does not cancel";
        constant_condition: "constant-condition", Error, Load, Plan, "An `if` that is always true by mistake";
        duplicate_run: "duplicate-run", Note, Advice, Plan, "A workflow that runs twice for one commit";
    }
    fleet {
        invalid_fleet_definition: "invalid-fleet-definition", Error, Load, Fleet, "A definition with a missing or malformed field";
        unknown_fleet_key: "unknown-fleet-key", Error, Load, Fleet, "A key that the generators ignore";
        unknown_instance_type: "unknown-instance-type", Note, Load, Fleet, "An instance type that cannot be checked";
        capacity_over_burst: "capacity-over-burst", Error, Load, Fleet, "More warm capacity than the burst cap allows";
        duplicate_fleet_name: "duplicate-fleet-name", Error, Load, Fleet, "Two runners, fleets or NodePools of one name";
        unknown_node_fleet: "unknown-node-fleet", Error, Load, Fleet, "A runner whose fleet is missing or has no node for it";
        instance_type_outside_fleet: "instance-type-outside-fleet", Warning, Load, Fleet, "A runner's `instance_type` that its fleet lacks";
        runner_does_not_fit: "runner-does-not-fit", Error, Load, Fleet, "A runner that asks for more than a node has left";
        numa_blocks_runner: "numa-blocks-runner", Error, Load, Fleet, "More GPUs than a `single-numa-node` pool gives a pod";
        module_order: "module-order", Error, Load, Fleet, "A module deployed before, or without, one that it needs";
        region_cap_mismatch: "region-cap-mismatch", Error, Load, Fleet, "A runner that is not capped exactly where its fleet is excluded";
        fleet_hardware_mismatch: "fleet-hardware-mismatch", Error, Load, Fleet, "A fleet whose `arch` or `gpu` contradicts its types";
        bad_fleet_weight: "bad-fleet-weight", Error, Load, Fleet, "A weight that is out of range or used twice";
        missing_reservation: "missing-reservation", Error, Load, Fleet, "Reserved nodes with no reservation, or no cap";
        runner_group_conflict: "runner-group-conflict", Error, Load, Fleet, "A runner group that collides or is dropped";
        unknown_scheduler: "unknown-scheduler", Warning, Load, Fleet, "A scheduler that the cluster does not deploy";
        bad_runner_name: "bad-runner-name", Error, Load, Fleet, "A runner's name that is malformed, too long or untrue";
        label_hardware_mismatch: "label-hardware-mismatch", Warning, Load, Fleet, "A label that promises what its nodes lack";
        label_size_mismatch: "label-size-mismatch", Note, Load, Fleet, "A runner with other vCPU or memory than its name says";
        unused_fleet_definition: "unused-fleet-definition", Note, Load, Fleet, "A fleet or a module's block that nothing uses";
        removed_label_in_use: "removed-label-in-use", Error, Absence, Fleet, "A label that is gone while another repository asks for it";
        tier_fallback: "tier-fallback", Note, Advice, Fleet, "A sized tier that falls back to a smaller or different machine";
    }
}
