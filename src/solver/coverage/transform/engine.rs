//! Sweeps one band, in keys of one width.

use std::sync::Mutex;

use bytemuck::Zeroable;
use fearless_simd::dispatch;

use super::{
    checkpoints::Checkpoints,
    cones::Cones,
    envelope::{Envelope, Row},
    list::{Station, StationList, holes},
    method::{Kernel, Method, number_bits},
    neighbours::Neighbours,
    packing::Packing,
    scan::smooth,
    sides::{Sides, Visit},
};
use crate::{
    Result,
    grid::Window,
    solver::{
        Control,
        coverage::{
            Metric,
            lanes::{CacheLine, Key, MAX_LANES, aligned, fill_where},
            layout::Layout,
            problem::Problem,
            report::Sink,
            ruler::Ruler,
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
    method: Method,
    source: Source<K>,
    spare: Mutex<Vec<Scratch<K>>>,
}

/// Where a band finds the stations outside it.
enum Source<K> {
    Bits(Checkpoints<K>),
    List(Sides),
}

impl<K: Key> Engine<K> {
    pub(super) fn new(
        problem: &Problem,
        method: Method,
        layout: &Layout,
        list: StationList,
        control: &Control,
    ) -> Result<Self> {
        let packing = Packing {
            number_bits: number_bits(problem),
            diagonal: problem.terrain.metric == Metric::Chessboard && method.kernel == Kernel::Scan,
        };
        let ruler = Ruler::new(problem.terrain.metric, problem.terrain.cell_size);
        let source = match method.keeps_bits {
            true => Source::Bits(Checkpoints::new(problem, method, layout, packing, control)?),
            false => Source::List(Sides::new(&list, layout, ruler, control)?),
        };
        Ok(Self { packing, ruler, list, method, source, spare: Mutex::default() })
    }

    /// Visits the rows of `band` from the top, with the stations beside its swept columns.
    fn for_each_row(&self, band: &Window, control: &Control, visit: &mut Visit) -> Result<()> {
        match &self.source {
            Source::List(sides) => sides.for_each_row(&self.list, band, self.ruler, control, visit),
            Source::Bits(checkpoints) => {
                let [left, right] = checkpoints.beside(band);
                band.rows
                    .clone()
                    .try_for_each(|row| control.check().map(|()| visit(row, left, right)))
            }
        }
    }

    pub(super) fn compute(
        &self,
        problem: &Problem,
        band: &Window,
        sink: &mut Sink,
        control: &Control,
    ) -> Result<()> {
        let swept =
            Window { rows: band.rows.clone(), cols: self.method.swept_cols(problem.shape(), band) };
        let stride = swept.cols.len().next_multiple_of(MAX_LANES);
        let mut scratch = self.take_spare(band);
        let kept_rows = if self.method.kernel == Kernel::Cones { 0 } else { band.rows.len() };
        let rows = aligned(&mut scratch.keys, (kept_rows + 2) * stride);
        scratch.cones.stations =
            self.place_stations(problem, &swept, Keys { rows, stride }, &mut scratch.neighbours);
        let keys = Keys { rows, stride };
        match self.method.kernel {
            Kernel::Cones => {
                self.paint_cones(problem, band, keys, &mut scratch.cones, sink, control)?
            }
            Kernel::Scan => self.count_steps(problem, band, keys, sink, control)?,
            Kernel::Envelope => self.measure_lengths(problem, band, keys, sink, control)?,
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
            (problem.tuning.level, self.packing, self.method.swept_cols(problem.shape(), band));
        let entering = self.keys_from_the_sides(problem, band, control)?;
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
        let sides = self.keys_from_the_sides(problem, band, control)?;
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
            (problem.tuning.level, self.packing, self.method.swept_cols(problem.shape(), band));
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

    /// For each row, the keys that the stations at the sides give the column left of the swept ones
    /// and the last of those. Under chessboard, the margin makes their rows of no account.
    fn keys_from_the_sides(
        &self,
        problem: &Problem,
        band: &Window,
        control: &Control,
    ) -> Result<Vec<[K; 2]>> {
        let cols = self.method.swept_cols(problem.shape(), band);
        let nearest = |stations: &[Station], row: usize, col: usize| {
            let steps = |station: &Station| {
                let rows = usize::from(!self.packing.diagonal) * row.abs_diff(station.row as usize);
                rows + col.abs_diff(station.col as usize)
            };
            stations
                .iter()
                .map(|station| self.packing.key(steps(station), station.number))
                .fold(K::FAR, Ord::min)
        };
        let mut keys = Vec::with_capacity(band.rows.len());
        self.for_each_row(band, control, &mut |row, left, right| {
            keys.push([
                nearest(left, row, cols.start.saturating_sub(1)),
                nearest(right, row, cols.end - 1),
            ]);
        })?;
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
        let (level, cols) = (problem.tuning.level, self.method.swept_cols(problem.shape(), band));
        dispatch!(level, simd => for row in (1..=band.rows.len()).rev() {
            let (keys, below) = keys.pair(row);
            self.packing.relax(simd, keys, below, 1);
        });
        let mut envelope =
            Envelope::new(problem, self.packing, self.ruler, &self.list, keys.stride);
        self.for_each_row(band, control, &mut |index, left, right| {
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
        if let Source::Bits(checkpoints) = &self.source {
            checkpoints.place(problem, swept, keys);
            return Vec::new();
        }
        dispatch!(level, _ => keys.fill(K::FAR));
        // Of a city that is filled with stations, the list has only those beside other cells.
        if holes(problem).is_some() {
            let mut bits = Vec::new();
            for (row, keys) in swept.rows.clone().zip(keys[stride..].chunks_exact_mut(stride)) {
                let start = row * problem.shape().cols() + swept.cols.start;
                stations.read(start..start + swept.cols.len(), &mut bits);
                dispatch!(level, simd => fill_where(simd, &mut keys[..swept.cols.len()], &bits, true, K::zeroed()));
            }
        }
        let (mut inside, uses_cones) = (Vec::new(), self.method.kernel == Kernel::Cones);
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
