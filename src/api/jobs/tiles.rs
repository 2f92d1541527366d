pub(crate) use super::coverage::BandTotals;
