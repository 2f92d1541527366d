//! A program written against release 0.1, which must compile and run unchanged. Its literals name
//! every field and its matches every variant, so do not edit it to suit a later release.

use std::{
    fmt::{Debug, Display},
    hash::Hash,
    panic::{RefUnwindSafe, UnwindSafe},
};

use gridsolve::{
    Error,
    api::v1::{self, compute_coverage_response::Event, solver_service_client::SolverServiceClient},
    grid::{CellType, Grid, GridError, Position, Shape, Window},
    server::{Address, LogFormat, Server, Settings},
    solver::{Control, Limit, Limits, Progress, coverage, game, stones},
};
use tonic::transport::Channel;

async fn client() -> SolverServiceClient<Channel> {
    let mut settings = Settings::default();
    settings.listen = vec![Address::Tcp(([127, 0, 0, 1], 0).into())];
    (settings.max_stones_cells, settings.log_format) = (100, LogFormat::Json);
    let server = Server::bind(settings).await.unwrap();
    let url = format!("http://{}", server.addresses()[0]);
    tokio::spawn(server.serve(std::future::pending()));
    SolverServiceClient::connect(url).await.unwrap()
}

fn row(values: &[f64]) -> Option<v1::Grid> {
    let (cols, values) = (values.len() as i32, values.to_vec());
    Some(v1::Grid { rows: 1, cols, values, packed: None, sparse: None })
}

fn at(col: i32) -> Option<v1::Position> {
    Some(v1::Position { row: Some(0), col: Some(col) })
}

#[tokio::test]
async fn the_unary_messages_keep_their_fields() {
    let mut client = client().await;
    let sparse = v1::SparseCells {
        row_indices: vec![0],
        col_indices: vec![2],
        values: vec![2.0],
        fill: None,
    };
    let request = v1::SpreadStonesRequest {
        stones: row(&[2.0, 0.0, 0.0]),
        target: Some(v1::Grid {
            rows: 1,
            cols: 3,
            values: vec![],
            packed: None,
            sparse: Some(sparse),
        }),
        at_least: None,
        at_most: None,
        obstacles: None,
        include_transfers: true,
        include_potentials: false,
    };
    let transfers = vec![v1::Transfer { source: at(0), destination: at(2), stones: 2, steps: 2 }];
    let expected = v1::SpreadStonesResponse { total_moves: Some(4), transfers, potentials: None };
    assert_eq!(client.spread_stones(request).await.unwrap().into_inner(), expected);

    let points = Some(Grid::new(2, 3, vec![2_u8, 5, 4, 1, 5, 1]).unwrap().into());
    let [first_robot, second_robot] = [1, 2].map(|col| Some(v1::RobotPath { down_at: vec![col] }));
    let expected =
        v1::PlayGridGameResponse { second_robot_points: Some(4), first_robot, second_robot };
    assert_eq!(
        client.play_grid_game(v1::PlayGridGameRequest { points }).await.unwrap().into_inner(),
        expected
    );
}

#[tokio::test]
async fn the_stream_keeps_its_fields_and_events() {
    let request = v1::ComputeCoverageRequest {
        city: row(&[0.0, 0.0, 2.0]),
        stations: vec![v1::Station { row: 0, col: 0 }],
        metric: v1::Metric::Octile.into(),
        costs: None,
        cell_size: Some(v1::CellSize { width: 2.0, height: 2.0 }),
        cut_corners: false,
        distance_limit: None,
        window: Some(v1::Window { row: 0, col: 2, rows: None, cols: None }),
        distance_type: v1::CellType::from(CellType::Float32).into(),
        omit_distances: false,
        include_nearest: false,
        include_station_loads: true,
        narrow_tiles: false,
    };
    let mut stream = client().await.compute_coverage(request).await.unwrap().into_inner();
    let mut seen = Vec::new();
    while let Some(v1::ComputeCoverageResponse { event }) = stream.message().await.unwrap() {
        match event.unwrap() {
            Event::Tile(v1::Tile { origin, distances, nearest }) => {
                assert_eq!((origin, nearest), (Some(Position::new(0, 2).into()), None));
                let v1::PackedCells { cell_type, data } =
                    distances.clone().unwrap().packed.unwrap();
                assert_eq!((cell_type, data.len()), (v1::CellType::Float32.into(), 4));
                assert_eq!(Grid::try_from(distances.unwrap()).unwrap().to_vec::<f32>(), [4.0]);
                seen.push("tile");
            }
            Event::Progress(v1::Progress { done, total }) => assert!(done <= Some(total)),
            Event::StationLoads(v1::StationLoads { stations }) => {
                let load = v1::StationLoad {
                    number: Some(0),
                    position: at(0),
                    cells: Some(1),
                    buildings: Some(1),
                };
                assert_eq!(stations, [load]);
                seen.push("loads");
            }
            Event::Summary(summary) => {
                let (one, four) = (Some(1), Some(4.0));
                let reach = Some(v1::Reach {
                    count: one,
                    reached: one,
                    mean_distance: four,
                    max_distance: four,
                    farthest: at(2),
                });
                assert_eq!(
                    summary,
                    v1::CoverageSummary { stations: one, cells: reach, buildings: reach }
                );
                seen.push("summary");
            }
        }
    }
    assert_eq!(seen, ["tile", "loads", "summary"]);
}

#[test]
fn the_solvers_keep_their_fields() {
    let grid = Grid::new(1, 3, vec![1_u8, 0, 2]).unwrap();
    let mut request = coverage::Request::new(grid.clone());
    request.stations = vec![Position { row: 0, col: 1 }];
    request.metric = coverage::Metric::Chessboard;
    request.cell_size = Some(coverage::CellSize { width: 3.0, height: 3.0 });
    request.window = Some(Window { rows: 0..1, cols: 1..3 });
    request.include_station_loads = true;
    let control = Control::new();
    let solution = coverage::solve(request, &control).unwrap();
    assert_eq!(solution.distances.unwrap().to_vec::<f64>(), [0.0, 3.0]);
    let coverage::StationLoad { number, position, cells, buildings, .. } =
        solution.station_loads[0];
    assert_eq!((number, position, cells, buildings), (0_u32, Position::new(0, 1), 2_u64, 1_u64));
    let Progress { done, total } = control.progress();
    assert_eq!(done, total);

    let mut request = stones::Request::new(grid.clone());
    request.include_transfers = true;
    let solution = stones::solve(request.clone(), &Control::new()).unwrap();
    let stones::Transfer { source, destination, stones, steps, .. } = solution.transfers[0];
    assert_eq!(
        (solution.total_moves, source.col, destination.col, stones, steps),
        (1_i64, 2, 1, 1_i64, 1_u32)
    );
    request.limits.stones_cells = 2;
    let refusal = Error::TooLarge { limit: Limit::StonesCells, asked: 3, allowed: 2 };
    assert_eq!(stones::solve(request, &Control::new()), Err(refusal));

    let solution = game::solve(game::Request::new(grid), &Control::new()).unwrap();
    assert_eq!((solution.second_robot_points, solution.first_robot), (0_i64, Vec::<u32>::new()));
}

/// Compiles only if each type has its traits, and those that the compiler gives.
macro_rules! keeps_traits {
    ($($($kept:ty),+ => [$($bounds:tt)*];)*) => {$(const _: fn() = || {
        fn has<T: Clone + Debug + Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + $($bounds)*>() {}
        $(has::<$kept>();)+
    };)*};
}

keeps_traits! {
    coverage::Request, stones::Request, game::Request => [];
    Control, Settings => [Default];
    Grid, Error, coverage::Solution, coverage::Summary, coverage::Reach, stones::Solution => [PartialEq];
    coverage::CellSize => [Copy + PartialEq];
    Window, GridError, Address, coverage::StationLoad, game::Solution => [Eq];
    Shape, CellType, Limit, Progress, LogFormat => [Copy + Eq];
    Limits, coverage::Metric, stones::Transfer => [Copy + Default + Eq];
    Position => [Copy + Default + Ord + Hash + Display];
    v1::Station, v1::Transfer, v1::StationLoad => [Copy + Default + Eq + Hash];
    v1::CoverageSummary => [Copy + Default + PartialEq];
}
