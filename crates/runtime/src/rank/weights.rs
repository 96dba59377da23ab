//! Fitted weights, from a table in `data/weights/`.
//!
//! The first line names the columns. Each other line is a signal's name, then its weight in each.

/// Something measured of a match, under the name that its weight has.
pub(crate) type Signal = (&'static str, f32);

/// One column of a table.
pub(super) struct Weights(Vec<(&'static str, f32)>);

impl Weights {
    /// The tables are built in, and a test reads them all.
    pub(super) fn read(table: &'static str, column: &str) -> Self {
        let mut rows = table.lines().map(str::split_whitespace);
        let mut titles = rows.next().expect("a table has a line of titles");
        let position = titles.position(|title| title == column).expect("the column is there");
        let weights = rows.filter_map(|mut row| {
            let name = row.next()?;
            Some((name, row.nth(position - 1)?.parse().expect("a weight is a number")))
        });
        Self(weights.filter(|(_, weight)| *weight != 0.0).collect())
    }

    /// The weighted sum. A signal counts for nothing until the weights are fitted with it.
    pub(super) fn sum(&self, signals: &[Signal]) -> f32 {
        self.0.iter().map(|(name, weight)| weight * value_of(name, signals)).sum()
    }

    /// The sum as a chance, from 0 to 1.
    pub(super) fn chance(&self, signals: &[Signal]) -> f32 {
        1.0 / (1.0 + (-self.sum(signals)).exp())
    }
}

pub(super) fn value_of(name: &str, signals: &[Signal]) -> f32 {
    let signal = signals.iter().find(|signal| signal.0 == name);
    debug_assert!(signal.is_some(), "`{name}` has a weight, and is not measured");
    signal.map_or(0.0, |(_, value)| *value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn weights_go_by_name_in_any_order() {
        let weights = Weights::read("signal first second\nlead 1 2\nscore 3 4\n", "second");
        assert_eq!(weights.sum(&[("score", 10.0), ("new", 7.0), ("lead", 1.0)]), 42.0);
    }
}
