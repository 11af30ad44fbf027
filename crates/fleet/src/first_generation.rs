//! The `a.` labels of the first ARC fleet, which no cluster defines now.

const CPU_SIZES: [u32; 3] = [2, 4, 12];
const GPU_SIZES: [u32; 2] = [4, 12];

pub fn prefix(canary: bool) -> &'static str {
    if canary { "c.a." } else { "a." }
}

/// The label without its prefix, if it is one of these.
pub fn name_of(label: &str) -> Option<&str> {
    label.strip_prefix("c.").unwrap_or(label).strip_prefix("a.").filter(|name| name.starts_with("linux."))
}

/// The name that this generation gave to an EC2 label's machine, without the prefix.
pub fn from_ec2(label: &str) -> Option<String> {
    let name = label.strip_prefix("linux.")?;
    let size = name.split('.').find_map(|word| match word {
        "large" | "xlarge" => Some(1),
        _ => word.strip_suffix("xlarge")?.parse::<u32>().ok(),
    });
    // The largest size serves everything above it.
    let rounded = |sizes: &[u32]| size.and_then(|size| sizes.iter().find(|it| **it >= size).or(sizes.last()).copied());
    let keeps_name = [".avx2", ".amx", ".amd", "m7g.metal", "m8g.4xlarge"].iter().any(|end| name.ends_with(end));
    let renamed = match (name, name.split('.').next()?) {
        ("arm64.m7g.4xlarge" | "arm64.r7g.12xlarge.memory", _) => "arm64.m8g.4xlarge".to_owned(),
        ("arm64.2xlarge" | "arm64.2xlarge.ephemeral", _) => "arm64.2xlarge".to_owned(),
        ("arm64.r8g.12xlarge.memory", _) => "arm64.r8g.12xlarge".to_owned(),
        (_, family) if keeps_name || family == "aws" || family == "dgx" => name.to_owned(),
        (_, "g4dn" | "g5" | "g6") => format!("g6.{}xlarge", rounded(&GPU_SIZES)?),
        (_, family) if family == "arm64" || name.contains("gpu") => return None,
        (_, family) if family == "r7i" || name.contains(".memory") => format!("r7i.{}xlarge", rounded(&CPU_SIZES)?),
        (_, family) if family == "c7i" || family.ends_with("large") => format!("c7i.{}xlarge", rounded(&CPU_SIZES)?),
        _ => return None,
    };
    Some(format!("linux.{renamed}"))
}

/// An EC2 label for the machine that a name of this generation stood for.
pub(crate) fn to_ec2(name: &str) -> String {
    match name.strip_prefix("linux.").unwrap_or(name) {
        "g6.4xlarge" => "linux.g6.4xlarge.experimental.nvidia.gpu".to_owned(),
        "g6.12xlarge" => format!("{name}.nvidia.gpu"),
        gpu if ["a100", "h100", "b200"].iter().any(|model| gpu.starts_with(model)) => format!("linux.aws.{gpu}"),
        _ => name.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn sizes_round_up_to_one_that_existed() {
        for (ec2, name) in [
            ("linux.large", Some("linux.c7i.2xlarge")),
            ("linux.9xlarge.ephemeral", Some("linux.c7i.12xlarge")),
            ("linux.24xlarge.memory", Some("linux.r7i.12xlarge")),
            ("linux.g5.48xlarge.nvidia.gpu", Some("linux.g6.12xlarge")),
            ("linux.arm64.m7g.4xlarge", Some("linux.arm64.m8g.4xlarge")),
            ("linux.8xlarge.amx", Some("linux.8xlarge.amx")),
            ("linux.aws.h100.8", Some("linux.aws.h100.8")),
            ("linux.g4dn.metal.nvidia.gpu", None),
            ("linux.24xl.spr-metal", None),
        ] {
            assert_eq!(super::from_ec2(ec2).as_deref(), name, "{ec2}");
        }
    }
}
