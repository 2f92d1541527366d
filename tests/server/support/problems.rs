//! Requests of known cost, whose answers follow from their construction.

use gridsolve::{
    api::v1::{
        self, ComputeCoverageRequest, ComputeCoverageResponse, PlayGridGameRequest,
        SpreadStonesRequest, compute_coverage_response::Event,
    },
    grid::Grid,
};
use rand::{RngExt, SeedableRng, rngs::StdRng};
use tonic::Status;

use super::Client;

pub(crate) fn values(rows: i32, cols: i32, values: &[u8]) -> Option<v1::Grid> {
    let values = values.iter().copied().map(f64::from).collect();
    Some(v1::Grid { rows, cols, values, ..Default::default() })
}

fn uniform(rows: i32, cols: i32, fill: f64) -> Option<v1::Grid> {
    let sparse = Some(v1::SparseCells { fill: Some(fill), ..Default::default() });
    Some(v1::Grid { rows, cols, sparse, ..Default::default() })
}

/// The contract's example, which takes 5 moves.
pub(crate) fn example_stones() -> SpreadStonesRequest {
    SpreadStonesRequest { stones: values(3, 3, &[3, 0, 0, 0, 1, 1, 0, 2, 2]), ..Default::default() }
}

/// The contract's example.
pub(crate) fn example_coverage() -> ComputeCoverageRequest {
    ComputeCoverageRequest {
        city: values(3, 3, &[2, 0, 1, 0, 2, 0, 1, 0, 2]),
        ..Default::default()
    }
}

/// The contract's example, which leaves 4 points.
pub(crate) fn example_game() -> PlayGridGameRequest {
    PlayGridGameRequest { points: values(2, 3, &[2, 5, 4, 1, 5, 1]) }
}

pub(crate) async fn play(client: &Client, game: PlayGridGameRequest) -> Result<i64, Status> {
    Ok(client.clone().play_grid_game(game).await?.into_inner().second_robot_points.unwrap())
}

pub(crate) async fn assert_answers(client: &Client) {
    assert_eq!(play(client, example_game()).await.unwrap(), 4);
}

/// Two rows of ones, packed in `bytes` bytes, and what the second robot gets.
pub(crate) fn wide_game(bytes: u64) -> (PlayGridGameRequest, i64) {
    let cols = bytes as usize / 16;
    let points = Grid::new(2, cols, vec![1_i64; 2 * cols]).unwrap();
    (PlayGridGameRequest { points: Some(points.into()) }, cols as i64 / 2)
}

/// Every stone starts in one corner and spreads over a square. Also gives the fewest moves.
pub(crate) fn heap_of_stones(side: i32) -> (SpreadStonesRequest, i64) {
    let (row_indices, col_indices, n) = (vec![0], vec![0], i64::from(side));
    let sparse = v1::SparseCells {
        row_indices,
        col_indices,
        values: vec![(n * n) as f64],
        fill: None,
        ..Default::default()
    };
    let stones = v1::Grid { rows: side, cols: side, sparse: Some(sparse), ..Default::default() };
    (SpreadStonesRequest { stones: Some(stones), ..Default::default() }, n * n * (n - 1))
}

/// As many stones as cells, strewn at random over the largest grid allowed: many seconds of work.
pub(crate) fn slow_stones() -> SpreadStonesRequest {
    let mut random = StdRng::seed_from_u64(1);
    let mut counts = vec![0_u8; 1 << 22];
    (0..1 << 16).for_each(|_| {
        let free = |_| random.random_range(0..counts.len());
        let cell = (0..).map(free).find(|&cell| counts[cell] == 0).unwrap();
        counts[cell] = 64;
    });
    let stones = Some(Grid::new(2048, 2048, counts).unwrap().into());
    SpreadStonesRequest { stones, ..Default::default() }
}

/// A search that outlasts any test, on a server started with [`ANY_GAME`].
pub(crate) fn endless_game() -> PlayGridGameRequest {
    let mut random = StdRng::seed_from_u64(1);
    let points: Vec<u8> = (0..30 * 30).map(|_| random.random()).collect();
    PlayGridGameRequest { points: Some(Grid::new(30, 30, points).unwrap().into()) }
}

pub(crate) const ANY_GAME: &str = "--max-game-steps 2^62";

const STATIONS: [(i32, i32); 3] = [(3, 5), (700, 20), (20_000, 30_000)];

/// The corner of an empty city of a million cells a side, with three stations.
pub(crate) fn window(rows: i32, cols: i32) -> ComputeCoverageRequest {
    ComputeCoverageRequest {
        city: uniform(1_000_000, 1_000_000, 0.0),
        stations: STATIONS.map(|(row, col)| v1::Station { row, col, ..Default::default() }).into(),
        window: Some(v1::Window { row: 0, col: 0, rows: Some(rows), cols: Some(cols) }),
        distance_type: v1::CellType::Uint32.into(),
        ..Default::default()
    }
}

/// Terabytes of tiles.
pub(crate) fn endless_tiles() -> ComputeCoverageRequest {
    window(1 << 19, 1 << 17)
}

/// Long work on every core, with next to nothing to send.
pub(crate) fn endless_summary() -> ComputeCoverageRequest {
    let metric = v1::Metric::Euclidean.into();
    ComputeCoverageRequest { omit_distances: true, metric, distance_type: 0, ..endless_tiles() }
}

/// Checks the stream of a [`window`] message by message.
#[derive(Default)]
pub(crate) struct WindowCheck {
    /// Cells so far.
    pub(crate) cells: u64,
    pub(crate) complete: bool,
    pub(crate) progress: Vec<v1::Progress>,
}

impl WindowCheck {
    /// Compares every `stride`th cell with the definition.
    pub(crate) fn add(&mut self, message: ComputeCoverageResponse, stride: usize) {
        assert!(!self.complete, "a message follows the summary");
        match message.event.unwrap() {
            Event::Sites(_)
            | Event::Trips(_)
            | Event::ZoneReports(_)
            | Event::MatrixRows(_)
            | Event::Geojson(_)
            | Event::Catalog(_) => panic!("an event that was not asked for"),
            Event::Progress(progress) => self.progress.push(progress),
            Event::StationLoads(_) => panic!("nobody asked for station loads"),
            Event::Summary(summary) => {
                assert_eq!(summary.cells.unwrap().reached, Some(self.cells as i64));
                self.complete = true;
            }
            Event::Tile(tile) => {
                let (origin, grid) = (tile.origin.unwrap(), tile.distances.unwrap());
                assert_eq!(origin.col, Some(0));
                assert_eq!(origin.row() as u64 * grid.cols as u64, self.cells);
                let data = grid.packed.unwrap().data;
                assert_eq!(data.len(), 4 * (grid.rows * grid.cols) as usize);
                for (index, cell) in data.as_chunks().0.iter().enumerate().step_by(stride) {
                    let (row, col) =
                        (origin.row() + index as i32 / grid.cols, index as i32 % grid.cols);
                    let steps = STATIONS.map(|(r, c)| row.abs_diff(r) + col.abs_diff(c));
                    assert_eq!(Some(&u32::from_le_bytes(*cell)), steps.iter().min());
                }
                self.cells += data.len() as u64 / 4;
            }
        }
    }

    pub(crate) fn of(messages: Vec<ComputeCoverageResponse>) -> Self {
        let mut check = Self::default();
        messages.into_iter().for_each(|message| check.add(message, 97));
        check
    }

    /// Asks for a window and checks all of its stream.
    pub(crate) async fn fetch(
        client: &Client,
        rows: i32,
        cols: i32,
        stride: usize,
    ) -> Result<Self, Status> {
        let mut stream = client.clone().compute_coverage(window(rows, cols)).await?.into_inner();
        let mut check = Self::default();
        while let Some(message) = stream.message().await? {
            check.add(message, stride);
        }
        assert!(check.complete);
        assert_eq!(check.cells, rows as u64 * cols as u64);
        Ok(check)
    }
}
