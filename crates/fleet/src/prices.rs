//! What an hour of a machine costs.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

const TABLE: &str = include_str!("../data/prices.tsv");

/// US dollars for one hour. It is held in millionths, so that sums are exact and can be compared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(try_from = "f64", into = "f64")]
pub struct Price(u64);

/// The built-in table, behind the config's entries.
#[derive(Clone, Copy)]
pub struct Prices<'c>(pub &'c BTreeMap<String, Price>);

impl Prices<'_> {
    /// The day of the built-in table.
    pub fn date() -> &'static str {
        cell("date").unwrap_or_default()
    }

    pub fn on_demand(self, instance_type: &str) -> Option<Price> {
        self.configured(instance_type).or_else(|| Price::try_from(cell(instance_type)?.parse::<f64>().ok()?).ok())
    }

    pub fn configured(self, instance_type: &str) -> Option<Price> {
        self.0.get(instance_type).copied()
    }
}

fn cell(key: &str) -> Option<&'static str> {
    TABLE.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix('\t'))
}

impl Price {
    pub fn plus(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }

    /// Nothing for a node that holds no job.
    pub fn shared_by(self, jobs: u32) -> Option<Self> {
        self.0.checked_div(jobs.into()).map(Self)
    }
}

impl TryFrom<f64> for Price {
    type Error = &'static str;

    fn try_from(dollars: f64) -> Result<Self, Self::Error> {
        if !(0.0..=1e6).contains(&dollars) {
            return Err("a price is dollars for an hour, from 0 to 1000000");
        }
        Ok(Self((dollars * 1e6).round() as u64))
    }
}

impl From<Price> for f64 {
    fn from(price: Price) -> Self {
        price.0 as f64 / 1e6
    }
}

impl fmt::Display for Price {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "${:.2}", f64::from(*self))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_config_beats_the_table() {
        let configured = BTreeMap::from([("g5.8xlarge".to_owned(), Price(1_500_000))]);
        let shown = |name| Prices(&configured).on_demand(name).map(|price| price.to_string());
        assert_eq!(shown("g5.8xlarge").as_deref(), Some("$1.50"));
        assert_eq!(shown("g5.12xlarge").as_deref(), Some("$5.67"));
        assert_eq!((shown("g5"), shown("p5.48xlarge"), shown("date")), (None, None, None));
    }

    #[test]
    fn a_price_is_no_negative_or_endless_number() {
        assert!([-1.0, f64::NAN, f64::INFINITY].into_iter().all(|dollars| Price::try_from(dollars).is_err()));
    }
}
