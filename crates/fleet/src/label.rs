//! The grammar of labels, and which fleet a label's shape points to.

use osdc_contract::Prefixes;

use crate::{Cpu, Gpu, Hardware};

/// Self-hosted pools that no public catalogue lists.
const PARTNER_MARKS: [&str; 4] = ["rocm", "xpu", "tpu", "s390x"];
const PARTNER_POOLS: [&str; 5] = ["dgx", "aws", "gcp", "google", "idc"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Fleet {
    Osdc,
    Ec2,
    GitHub,
    Partner,
    /// A scale set of another fleet of actions-runner-controller. No label has its shape.
    Arc,
    /// A label of no shape that we know.
    Other,
}

impl Fleet {
    /// Judges the shape only: the label need not exist. It must be in lower case.
    pub fn of(label: &str, prefixes: &Prefixes) -> Self {
        let unprefixed = prefixes.strip_ec2(label);
        let after_prefix = prefixes.osdc.iter().find_map(|prefix| label.strip_prefix(prefix));
        if is_osdc_name(after_prefix.unwrap_or(label)) {
            Fleet::Osdc
        } else if is_hosted(label) {
            Fleet::GitHub
        } else if label.starts_with("macos-m") || is_partners(label) {
            Fleet::Partner
        } else if unprefixed.starts_with("linux.") || unprefixed.starts_with("windows.") {
            Fleet::Ec2
        } else {
            Fleet::Other
        }
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Fleet::Osdc => "osdc",
            Fleet::Ec2 => "ec2",
            Fleet::GitHub => "github",
            Fleet::Partner => "partner",
            Fleet::Arc => "arc",
            Fleet::Other => "other",
        }
    }
}

fn is_partners(label: &str) -> bool {
    let mut words = label.as_bytes().split(|byte| *byte == b'.').skip_while(|word| !word.ends_with(b"linux")).skip(1);
    let has_mark = |word: &[u8]| {
        word.split(|byte| *byte == b'-').any(|part| PARTNER_MARKS.iter().any(|mark| part.starts_with(mark.as_bytes())))
    };
    words.next().is_some_and(|pool| {
        PARTNER_POOLS.iter().any(|name| name.as_bytes() == pool)
            || label.as_bytes().split(|it| *it == b'.').any(has_mark)
    })
}

fn is_hosted(label: &str) -> bool {
    let starts_with_digit = |text: &str| text.starts_with(|c: char| c.is_ascii_digit());
    let versioned =
        |os| label.strip_prefix(os).is_some_and(|rest| rest.starts_with("latest") || starts_with_digit(rest));
    let larger_ubuntu = label.strip_prefix("linux.2").is_some_and(|rest| rest.get(1..5) == Some("_04."));
    label.starts_with("ubuntu-")
        || versioned("windows-")
        || versioned("macos-")
        || larger_ubuntu
        || starts_with_digit(label) && (label.contains("-core-ubuntu") || label.contains("-core-windows"))
}

/// Whether a label without its prefix is that of a Linux machine which OSDC replaces. That includes the pools of
/// A100s, H100s and B200s, which no catalogue lists.
pub fn is_replaceable(name: &str) -> bool {
    name.starts_with("linux.") && Fleet::of(name, &Prefixes::default()) == Fleet::Ec2
        || crate::choice::pooled_gpus(name).is_some()
}

/// Whether `name` sets out to be an OSDC label without its prefix, well-formed or not.
pub fn is_osdc_name(name: &str) -> bool {
    let cpu = name.strip_prefix("rel-").unwrap_or(name).strip_prefix("l-").map(|rest| rest.trim_start_matches('b'));
    cpu.is_some_and(|cpu| ["x86", "arm", "aarch"].iter().any(|arch| cpu.starts_with(arch)))
}

/// `[rel-]l-[b]<cpu>-<vcpu>-<GiB>[-<gpu>[-fab][-<count>]]`. Its numbers are nominal: a runner may get less.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OsdcName {
    pub release: bool,
    /// The job has a node to itself.
    pub whole_node: bool,
    pub fabric: bool,
    pub hardware: Hardware,
}

impl OsdcName {
    /// The error says which part is wrong.
    pub fn parse(name: &str) -> Result<Self, String> {
        let mut parts = name.split('-').peekable();
        let release = parts.next_if_eq(&"rel").is_some();
        if parts.next() != Some("l") {
            return Err("it must start with `l-` or `rel-l-`".to_owned());
        }
        let token = parts.next().unwrap_or_default();
        let (whole_node, cpu) = token.strip_prefix('b').map_or((false, token), |cpu| (true, cpu));
        let cpu = parse_cpu(cpu).ok_or_else(|| format!("`{token}` is not a CPU such as `x86iavx512` or `arm64g4`"))?;
        let mut number = |what| {
            let part = parts.next().ok_or_else(|| format!("the {what} is missing"))?;
            positive(part).ok_or_else(|| format!("`{part}` is not a {what}"))
        };
        let (vcpu, memory_gib) = (number("vCPU count")?, number("memory size in GiB")?);
        let is_model = |part: &&str| {
            part.starts_with(|c: char| c.is_ascii_lowercase())
                && part.contains(|c: char| c.is_ascii_digit())
                && part.bytes().all(|byte| byte.is_ascii_alphanumeric())
        };
        let model = parts.next_if(is_model);
        let fabric = model.is_some() && parts.next_if_eq(&"fab").is_some();
        let count = parts.next_if(|part| model.is_some() && positive(part).is_some()).and_then(positive);
        match (parts.next(), count) {
            (Some(extra), _) => Err(format!("`{extra}` is not a GPU model or count")),
            (None, Some(1)) => Err("a single GPU takes no count".to_owned()),
            (None, Some(count)) if !count.is_power_of_two() => Err(format!("no runner has {count} GPUs")),
            (None, _) => {
                let gpu = model.map(|model| Gpu { model: model.to_owned(), count: count.unwrap_or(1) });
                Ok(Self { release, whole_node, fabric, hardware: Hardware { cpu, vcpu, memory_gib, gpu } })
            }
        }
    }
}

fn positive(digits: &str) -> Option<u32> {
    digits.parse().ok().filter(|_| digits.starts_with(|c: char| matches!(c, '1'..='9')))
}

fn parse_cpu(token: &str) -> Option<Cpu> {
    let is_arm = token.starts_with("arm64");
    let kind = ["x86i", "x86a", "arm64"].iter().find_map(|arch| token.strip_prefix(arch))?;
    Cpu::parse(kind).filter(|cpu| matches!(cpu, Cpu::Graviton(_)) == is_arm)
}

#[cfg(test)]
mod tests {
    use super::{Fleet, OsdcName};

    #[test]
    fn names_give_their_hardware() {
        let name = OsdcName::parse("l-bx86iamx-176-1800-h100-fab-8").unwrap();
        assert!(name.whole_node && name.fabric && !name.release);
        assert_eq!(name.hardware.to_string(), "x86_64 AMX, 176 vCPU, 1800 GiB, 8x H100");
        assert!(OsdcName::parse("rel-l-arm64g3-44-340").unwrap().release);
    }

    #[test]
    fn errors_name_the_wrong_part() {
        for (name, part) in [
            ("l-x86avx512-8-64", "`x86avx512`"),
            ("l-arm64amx-8-64", "`arm64amx`"),
            ("l-x86iamx-8", "memory"),
            ("l-x86iamx-8-64gb", "`64gb`"),
            ("l-x86iamx-8-64-h100-1", "single GPU"),
            ("l-x86iamx-8-64-4", "`4`"),
        ] {
            assert!(OsdcName::parse(name).unwrap_err().contains(part), "{name}");
        }
    }

    #[test]
    fn shapes_point_to_fleets() {
        for (label, fleet) in [
            ("c-mt-l-x86iamx-8-16", Fleet::Osdc),
            ("lf.linux.2xlarge", Fleet::Ec2),
            ("linux.24xlarge", Fleet::Ec2),
            ("linux.24_04.4x", Fleet::GitHub),
            ("macos-14-xlarge", Fleet::GitHub),
            ("macos-m1-stable", Fleet::Partner),
            ("amd-dpx-linux.rocm.gpu.2", Fleet::Partner),
            ("l-large", Fleet::Other),
        ] {
            assert_eq!(Fleet::of(label, &osdc_contract::Contract::built_in().prefixes), fleet, "{label}");
        }
    }
}
