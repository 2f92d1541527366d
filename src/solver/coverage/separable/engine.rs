//! Sweeps one band, in keys of one width.

use std::sync::Mutex;

use bytemuck::Zeroable;
use fearless_simd::dispatch;

use super::{
    Packing,
    checkpoints::Checkpoints,
    cones::Cones,
    envelope::{Envelope, Row},
    keeps_bits,
    list::{Station, StationList, shore_holes},
    neighbours::Neighbours,
    number_bits,
    ruler::Ruler,
    scan::smooth,
    sides::Sides,
    swept_cols, uses_cones, uses_scan,
};
use crate::{
    Result,
    grid::Window,
    solver::{
        Control,
        coverage::{
            Metric, Problem,
            lanes::{CacheLine, Key, MAX_LANES, aligned, fill_where},
            layout::Layout,
            sink::Sink,
        },
    },
    sync::lock,
};

/// The keys of a band's swept columns, between those of the rows just above and below it. Cones
/// need only those two rows.
struct Keys<'a, K> {
    rows: &'a mut [K],
    /// Each row is padded to whole vectors.
    stride: usize,
}

impl<K> Keys<'_, K> {
    /// Row `index` and the one below it, counting from the row above the band.
    #[inline(always)]
    fn pair(&mut self, index: usize) -> (&mut [K], &mut [K]) {
        self.rows[index * self.stride..][..2 * self.stride].split_at_mut(self.stride)
    }
}

/// What one band computes in, and leaves to the next, since fresh pages cost more than the sweeps.
struct Scratch<K> {
    keys: Vec<CacheLine>,
    neighbours: Neighbours,
    cones: Cones<K>,
}

pub(in crate::solver::coverage) struct Engine<K> {
    packing: Packing,
    ruler: Ruler,
    list: StationList,
    checkpoints: Option<Checkpoints<K>>,
    sides: Sides,
    spare: Mutex<Vec<Scratch<K>>>,
}

impl<K: Key> Engine<K> {
    pub(super) fn new(
        problem: &Problem,
        layout: &Layout,
        list: StationList,
        control: &Control,
    ) -> Result<Self> {
        let packing = Packing {
            number_bits: number_bits(problem),
            diagonal: problem.metric == Metric::Chessboard && uses_scan(problem),
        };
        let ruler = Ruler::new(problem.metric, problem.cell_size);
        let (checkpoints, sides) = match keeps_bits(problem) {
            true => (Some(Checkpoints::new(problem, packing, control)?), Sides::default()),
            false => (None, Sides::new(&list, layout, ruler, control)?),
        };
        Ok(Self { packing, ruler, list, checkpoints, sides, spare: Mutex::default() })
    }

    pub(super) fn compute(
        &self,
        problem: &Problem,
        band: &Window,
        sink: &mut Sink,
        control: &Control,
    ) -> Result<()> {
        let swept = Window { rows: band.rows.clone(), cols: swept_cols(problem, band) };
        let stride = swept.cols.len().next_multiple_of(MAX_LANES);
        let mut scratch = self.take_spare(band);
        let kept_rows = if uses_cones(problem) { 0 } else { band.rows.len() };
        let rows = aligned(&mut scratch.keys, (kept_rows + 2) * stride);
        scratch.cones.stations =
            self.place_stations(problem, &swept, Keys { rows, stride }, &mut scratch.neighbours);
        let keys = Keys { rows, stride };
        if uses_cones(problem) {
            self.paint_cones(problem, band, keys, &mut scratch.cones, sink, control)?;
        } else if uses_scan(problem) {
            self.count_steps(problem, band, keys, sink, control)?;
        } else {
            self.measure_lengths(problem, band, keys, sink, control)?;
        }
        lock(&self.spare).push(scratch);
        Ok(())
    }

    /// The memory of the nearest finished band, whose neighbours are the least out of date.
    fn take_spare(&self, band: &Window) -> Scratch<K> {
        let mut spare = lock(&self.spare);
        let nearest = (0..spare.len())
            .min_by_key(|&at| spare[at].neighbours.next_row.abs_diff(band.rows.start));
        nearest.map(|at| spare.swap_remove(at)).unwrap_or_else(|| Scratch {
            keys: Vec::new(),
            neighbours: Neighbours::default(),
            cones: Cones::new(self.packing),
        })
    }

    /// The sweep up scans each row, which settles it for the stations in it and below. A path from
    /// a station above can end with a step down, so the sweep down needs no scans.
    fn count_steps(
        &self,
        problem: &Problem,
        band: &Window,
        mut keys: Keys<K>,
        sink: &mut Sink,
        control: &Control,
    ) -> Result<()> {
        let (level, packing, cols) =
            (problem.tuning.level, self.packing, swept_cols(problem, band));
        let entering = self.keys_from_the_sides(band, control)?;
        self.smooth(problem, keys.pair(0).0, K::FAR, 0);
        self.smooth(problem, keys.pair(band.rows.len()).1, K::FAR, 0);
        for (row, &[left, right]) in entering.iter().enumerate().rev() {
            let (keys, below) = keys.pair(row + 1);
            dispatch!(level, simd => packing.sweep(simd, keys, below));
            keys[cols.len() - 1] = Ord::min(keys[cols.len() - 1], right);
            self.smooth(problem, keys, left, cols.len() - 1);
        }
        let mut report = self.reporter(problem, band, sink);
        for row in 0..band.rows.len() {
            let (above, keys) = keys.pair(row);
            dispatch!(level, simd => packing.sweep(simd, keys, above));
            report(keys);
        }
        Ok(())
    }

    /// The same sweeps, over the row above the band and the row below it alone.
    fn paint_cones(
        &self,
        problem: &Problem,
        band: &Window,
        mut keys: Keys<K>,
        cones: &mut Cones<K>,
        sink: &mut Sink,
        control: &Control,
    ) -> Result<()> {
        let (level, (above, below)) = (problem.tuning.level, keys.pair(0));
        let sides = self.keys_from_the_sides(band, control)?;
        self.smooth(problem, above, K::FAR, 0);
        self.smooth(problem, below, K::FAR, 0);
        dispatch!(level, simd => cones.sweep_up(simd, band, &sides, below));
        let mut report = self.reporter(problem, band, sink);
        for row in 0..band.rows.len() {
            dispatch!(level, simd => cones.step_down(simd, row, below, above));
            report(above);
        }
        Ok(())
    }

    fn smooth(&self, problem: &Problem, keys: &mut [K], entering: K, rough_from: usize) {
        dispatch!(problem.tuning.level, simd => smooth(simd, self.packing, keys, entering, rough_from));
    }

    /// Gives a function that passes a finished row of keys to the sink, as steps and numbers.
    fn reporter(&self, problem: &Problem, band: &Window, sink: &mut Sink) -> impl FnMut(&[K]) {
        let (level, packing, cols) =
            (problem.tuning.level, self.packing, swept_cols(problem, band));
        let is_bare = !problem.output.is_numbered() && size_of::<K>() == size_of::<K::Steps>();
        let unpacked = if is_bare { 0 } else { band.cols.len() };
        let (mut steps, mut numbers) = (vec![K::Steps::zeroed(); unpacked], vec![0; unpacked]);
        move |keys| {
            let keys = &keys[band.cols.start - cols.start..band.cols.end - cols.start];
            dispatch!(level, _ => for ((steps, number), &key) in steps.iter_mut().zip(&mut numbers).zip(keys) {
                (*steps, *number) = (key.steps(packing.number_bits), packing.number(key) as i32);
            });
            sink.push_steps(if is_bare { bytemuck::cast_slice(keys) } else { &steps }, &numbers);
        }
    }

    /// For each row, the Manhattan keys that the stations at the sides give the column left of the
    /// band and its last column.
    fn keys_from_the_sides(&self, band: &Window, control: &Control) -> Result<Vec<[K; 2]>> {
        let nearest = |stations: &[Station], row: usize, col: usize| {
            let steps = |station: &Station| {
                row.abs_diff(station.row as usize) + col.abs_diff(station.col as usize)
            };
            stations
                .iter()
                .map(|station| self.packing.key(steps(station), station.number))
                .fold(K::FAR, Ord::min)
        };
        let mut keys = Vec::with_capacity(band.rows.len());
        self.sides.for_each_row(
            &self.list,
            band,
            self.ruler,
            control,
            &mut |row, left, right| {
                keys.push([
                    nearest(left, row, band.cols.start.saturating_sub(1)),
                    nearest(right, row, band.cols.end - 1),
                ]);
            },
        )?;
        Ok(keys)
    }

    /// Both sweeps stay in their columns, and each row then takes its envelope.
    fn measure_lengths(
        &self,
        problem: &Problem,
        band: &Window,
        mut keys: Keys<K>,
        sink: &mut Sink,
        control: &Control,
    ) -> Result<()> {
        let (level, cols) = (problem.tuning.level, swept_cols(problem, band));
        dispatch!(level, simd => for row in (1..=band.rows.len()).rev() {
            let (keys, below) = keys.pair(row);
            self.packing.relax(simd, keys, below, 1);
        });
        let mut envelope =
            Envelope::new(problem, self.packing, self.ruler, &self.list, keys.stride);
        self.sides.for_each_row(&self.list, band, self.ruler, control, &mut |index, left, right| {
            let (above, keys) = keys.pair(index - band.rows.start);
            dispatch!(level, simd => self.packing.relax(simd, keys, above, 1));
            let reported = band.cols.start - cols.start..band.cols.end - cols.start;
            envelope.report(
                problem,
                &Row { index, cols: cols.clone(), keys, left, right, reported },
                sink,
            );
        })
    }

    /// Gives the band's stations their keys, and the rows just above and below it the keys of the
    /// nearest stations on those sides. All other keys are `FAR`. For cones, the band's stations
    /// are returned instead.
    fn place_stations(
        &self,
        problem: &Problem,
        swept: &Window,
        keys: Keys<K>,
        neighbours: &mut Neighbours,
    ) -> Vec<Station> {
        let Keys { rows: keys, stride } = keys;
        let (level, stations) = (problem.tuning.level, &problem.city.stations);
        if let Some(checkpoints) = &self.checkpoints {
            checkpoints.place(problem, swept.rows.clone(), keys);
            return Vec::new();
        }
        dispatch!(level, _ => keys.fill(K::FAR));
        // Of a city that is filled with stations, the list has only those beside other cells.
        if shore_holes(problem).is_some() {
            let mut bits = Vec::new();
            for (row, keys) in swept.rows.clone().zip(keys[stride..].chunks_exact_mut(stride)) {
                let start = row * problem.shape().cols() + swept.cols.start;
                stations.read(start..start + swept.cols.len(), &mut bits);
                dispatch!(level, simd => fill_where(simd, &mut keys[..swept.cols.len()], &bits, true, K::zeroed()));
            }
        }
        let (mut inside, uses_cones) = (Vec::new(), uses_cones(problem));
        neighbours.move_to(level, &self.list, swept, |station| {
            if uses_cones && station.row as usize >= swept.rows.start {
                return inside.push(*station);
            }
            // Counted from the row above the band, which stands for all above it.
            let row = station.row as usize + 1;
            let held = row.max(swept.rows.start);
            let key = &mut keys
                [(held - swept.rows.start) * stride + station.col as usize - swept.cols.start];
            *key = Ord::min(*key, self.packing.key(row.abs_diff(held), station.number));
        });
        let (above, below) = (swept.rows.start as i32 - 1, swept.rows.end as i32);
        neighbours.lower_keys(level, self.packing, 0, above, &mut keys[..stride]);
        let last_row = keys.len() - stride;
        neighbours.lower_keys(level, self.packing, 1, below, &mut keys[last_row..]);
        inside
    }
}
