//! A grid's cells as they are read, in the narrowest type that holds them all so far.

use anyhow::Result;

use super::number::Number;
use crate::{
    formats::{memory, options::ReadOptions, raster::Raster},
    grid::{Cell, Shape},
};

enum Store {
    Uint8(Vec<u8>),
    Int32(Vec<i32>),
    Int64(Vec<i64>),
    Float64(Vec<f64>),
}

pub(super) struct Numbers {
    store: Store,
    budget: Option<u64>,
}

impl Numbers {
    /// With room for the `expected` cells.
    pub(super) fn new(expected: usize, options: &ReadOptions) -> Result<Self> {
        let (mut cells, budget) = (Vec::new(), options.memory_budget);
        memory::reserve(&mut cells, expected, budget)?;
        Ok(Self { store: Store::Uint8(cells), budget })
    }

    #[inline]
    pub(super) fn push(&mut self, number: Number) -> Result<()> {
        let budget = self.budget;
        match (&mut self.store, number) {
            (Store::Uint8(cells), Number::Whole(whole @ 0..=255)) => {
                append(cells, whole as u8, budget)
            }
            (Store::Int32(cells), Number::Whole(whole)) if i32::try_from(whole).is_ok() => {
                append(cells, whole as i32, budget)
            }
            (Store::Int64(cells), Number::Whole(whole)) => append(cells, whole, budget),
            (Store::Float64(cells), number) => append(cells, number.real(), budget),
            _ => self.widen_for(number),
        }
    }

    #[cold]
    fn widen_for(&mut self, number: Number) -> Result<()> {
        let budget = self.budget;
        self.store = match (&self.store, number) {
            (Store::Uint8(cells), Number::Whole(_)) => Store::Int32(widened(cells, budget)?),
            (Store::Int32(cells), Number::Whole(_)) => Store::Int64(widened(cells, budget)?),
            (Store::Uint8(cells), _) => Store::Float64(widened(cells, budget)?),
            (Store::Int32(cells), _) => Store::Float64(widened(cells, budget)?),
            (Store::Int64(cells), _) => Store::Float64(widened(cells, budget)?),
            (Store::Float64(_), _) => unreachable!("it holds any number"),
        };
        self.push(number)
    }

    pub(super) fn finish(self, shape: Shape) -> Result<Raster> {
        match self.store {
            Store::Uint8(cells) => Raster::new(shape, cells),
            Store::Int32(cells) => Raster::new(shape, cells),
            Store::Int64(cells) => Raster::new(shape, cells),
            Store::Float64(cells) => Raster::new(shape, cells),
        }
    }
}

#[inline]
fn append<T>(cells: &mut Vec<T>, cell: T, budget: Option<u64>) -> Result<()> {
    if cells.len() == cells.capacity() {
        memory::reserve(cells, cells.len() / 2 + 16, budget)?;
    }
    cells.push(cell);
    Ok(())
}

/// The same `cells` in a wider type, with room for as many.
fn widened<T: Cell, U: Cell>(cells: &Vec<T>, budget: Option<u64>) -> Result<Vec<U>> {
    let mut wider = Vec::new();
    memory::reserve(&mut wider, cells.capacity(), budget)?;
    wider.extend(cells.iter().map(|cell| U::from_real(cell.real())));
    Ok(wider)
}
