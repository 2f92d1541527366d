//! Where a cell lies on the Earth.
