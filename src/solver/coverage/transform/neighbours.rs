//! Each column's nearest listed stations above and below a band.
//!
//! They are kept from band to band, since few change. A band that is only a few rows high would
//! otherwise spend longer on looking them up than on its cells.

use fearless_simd::{Level, dispatch};

use super::{
    band::Band,
    list::{Station, StationList, holes},
    packing::Packing,
};
use crate::{
    grid::{Window, cell_set::members},
    solver::coverage::{
        lanes::{Key, MAX_LANES},
        problem::Problem,
    },
};

pub(super) const BYTES_PER_COLUMN: usize = 4 * size_of::<u32>() + 2 * size_of::<usize>();

/// Rows above and below every city, for a column that has no station on that side.
const NONE: [i32; 2] = [i32::MIN, i32::MAX];

#[derive(Default)]
pub(super) struct Neighbours {
    /// The first column of the last band.
    first_col: usize,
    /// The row below it.
    pub(super) next_row: usize,
    /// For each column, two stations with none between them: the upper ones, and the lower ones.
    rows: [Vec<i32>; 2],
    numbers: [Vec<u32>; 2],
}

impl Neighbours {
    /// Gives `band` its stations, and the rows just above and below it the keys of the nearest
    /// stations on those sides.
    pub(super) fn place<K: Key>(
        &mut self,
        problem: &Problem,
        list: &StationList,
        packing: Packing,
        band: &mut Band<K>,
    ) {
        let (level, swept, stride) = (problem.tuning.level, band.swept.clone(), band.stride);
        let is_numbered = band.is_numbered();
        let [above, own, below] = band.split_keys();
        for keys in [above, if is_numbered { own } else { &mut [] }, below] {
            dispatch!(level, _ => keys.fill(K::FAR));
        }
        band.bits.fill(0);
        // Of a city that is filled with stations, the list has only those beside other cells.
        if holes(problem).is_some() {
            let mut read = Vec::new();
            for (row, bits) in
                swept.rows.clone().zip(band.bits.chunks_exact_mut(stride / MAX_LANES))
            {
                let start = row * problem.shape().cols() + swept.cols.start;
                problem.city.stations.read(start..start + swept.cols.len(), &mut read);
                bits.copy_from_slice(&bytemuck::cast_slice(&read)[..bits.len()]);
            }
        }
        self.move_to(level, list, &swept, |station| {
            let (row, col) = (station.row as usize, station.col as usize - swept.cols.start);
            match row.checked_sub(swept.rows.start).map(|row| row * stride + col) {
                Some(cell) if is_numbered => {
                    band.keys[stride + cell] = packing.key(0, station.number)
                }
                Some(cell) => band.bits[cell / MAX_LANES] |= 1 << (cell % MAX_LANES),
                None => band.keys[col] = packing.key(swept.rows.start - 1 - row, station.number),
            }
        });
        let [above, _, below] = band.split_keys();
        self.lower_keys(level, packing, 0, swept.rows.start as i32 - 1, above);
        self.lower_keys(level, packing, 1, swept.rows.end as i32, below);
    }

    /// Brings the columns up to date for `band`, and visits the stations that their pairs leave out.
    fn move_to(
        &mut self,
        level: Level,
        list: &StationList,
        band: &Window,
        mut visit: impl FnMut(&Station),
    ) {
        let (width, top, bottom) = (band.cols.len(), band.rows.start as i32, band.rows.end as i32);
        self.next_row = band.rows.end;
        if (self.first_col, self.rows[0].len()) != (band.cols.start, width) {
            self.first_col = band.cols.start;
            for ((rows, numbers), none) in self.rows.iter_mut().zip(&mut self.numbers).zip(NONE) {
                rows.clear();
                rows.resize(width, none);
                numbers.resize(width, 0);
            }
            return list
                .columns(&band.cols)
                .for_each(|column| self.look_up(column, band, &mut visit));
        }
        // A bit for each column whose pair the band has reached or passed.
        let mut stale = vec![0; width.div_ceil(64)];
        let runs = self.rows[0].chunks(64).zip(self.rows[1].chunks(64));
        dispatch!(level, _ => for (word, (upper, lower)) in stale.iter_mut().zip(runs) {
            let pairs = upper.iter().zip(lower);
            let are_stale = pairs.map(|(&upper, &lower)| (upper >= top) | (lower < bottom));
            if are_stale.clone().fold(false, |any, is_stale| any | is_stale) {
                *word = are_stale.rfold(0, |word, is_stale| word << 1 | u64::from(is_stale));
            }
        });
        for col in members(self.first_col, &stale) {
            self.look_up(list.in_cols(col..col + 1), band, &mut visit);
        }
    }

    /// Keeps the two stations around the band's lower edge, which the next band can use. So those
    /// inside the band, and the nearest above it, are visited.
    fn look_up(&mut self, column: &[Station], band: &Window, visit: &mut impl FnMut(&Station)) {
        let above = column.partition_point(|station| (station.row as usize) < band.rows.start);
        let inside = column[above..]
            .iter()
            .take_while(|station| (station.row as usize) < band.rows.end)
            .count();
        column[above.saturating_sub(1)..above + inside].iter().for_each(visit);
        let pair = [column[..above + inside].last(), column.get(above + inside)];
        let offset = column[0].col as usize - self.first_col;
        for (side, station) in pair.into_iter().enumerate() {
            self.rows[side][offset] = station.map_or(NONE[side], |station| station.row as i32);
            self.numbers[side][offset] = station.map_or(0, |station| station.number);
        }
    }

    /// Lowers `keys` to those of the upper (0) or lower (1) stations, as seen from `row`.
    fn lower_keys<K: Key>(
        &self,
        level: Level,
        packing: Packing,
        side: usize,
        row: i32,
        keys: &mut [K],
    ) {
        let (rows, numbers) = (&self.rows[side][..], &self.numbers[side][..]);
        dispatch!(level, _ => {
            let (none, number_bits) = (NONE[side], packing.number_bits);
            for ((key, &at), &number) in keys.iter_mut().zip(rows).zip(numbers) {
                let seen = Ord::min(*key, K::pack(at.abs_diff(row), number, number_bits));
                *key = if at == none { *key } else { seen };
            }
        });
    }
}
