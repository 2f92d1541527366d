//! Published answers, over a real connection.

use gridsolve::{api::v1, grid::Grid};

use crate::{
    common::{check_cases, client, cover},
    read,
};

#[tokio::test]
#[ignore = "needs GRIDSOLVE_DATA"]
async fn the_puzzles_have_their_published_answers() {
    assert_eq!(check_cases(&read("cases/puzzles.jsonl")).await, 341);
}

#[tokio::test]
#[ignore = "needs GRIDSOLVE_DATA"]
async fn coverage_agrees_with_the_tests_and_manuals_of_its_peers() {
    assert_eq!(check_cases(&read("cases/coverage-peers.jsonl")).await, 31);
}

#[tokio::test]
#[ignore = "needs GRIDSOLVE_DATA"]
async fn every_dotmark_pair_has_its_optimal_total() {
    let mut client = client().await;
    let optima = read("dotmark/optimal.csv");
    assert_eq!(optima.lines().count(), 1 + 34);
    for line in optima.lines().skip(1) {
        let [class, size, total] = line.split(',').collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        let [stones, target] = [1001, 1002].map(|image| {
            let text = read(&format!("dotmark/{class}/data{size}_{image}.csv"));
            let cells = text
                .lines()
                .flat_map(|row| row.split(','))
                .map(|cell| cell.parse::<f64>().unwrap());
            Some(
                Grid::new(size.parse().unwrap(), size.parse().unwrap(), cells.collect())
                    .unwrap()
                    .into(),
            )
        });
        let request = v1::SpreadStonesRequest { stones, target, ..Default::default() };
        let reply = client.spread_stones(request).await.unwrap().into_inner();
        assert_eq!(reply.total_moves, total.parse().ok(), "{class} at {size}");
    }
}

#[tokio::test]
#[ignore = "needs GRIDSOLVE_DATA"]
async fn routes_through_berlin_have_their_published_lengths() {
    let mut client = client().await;
    let map = read("maps/Berlin_0_256.map");
    let cells =
        map.lines().skip(4).flat_map(str::bytes).map(|cell| if cell == b'.' { 0_u8 } else { 3 });
    let city = v1::Grid::from(Grid::new(256, 256, cells.collect()).unwrap());
    let routes = read("maps/Berlin_0_256.map.scen");
    assert_eq!(routes.lines().count(), 1 + 930);
    for route in routes.lines().skip(1) {
        let numbers: Vec<f64> =
            route.split('\t').skip(4).map(|field| field.parse().unwrap()).collect();
        let [start_x, start_y, goal_x, goal_y, length] = numbers[..] else { panic!("{route}") };
        let request = v1::ComputeCoverageRequest {
            city: Some(city.clone()),
            stations: vec![v1::Station {
                row: start_y as i32,
                col: start_x as i32,
                ..Default::default()
            }],
            metric: v1::Metric::Octile.into(),
            window: Some(v1::Window {
                row: goal_y as i32,
                col: goal_x as i32,
                rows: Some(1),
                cols: Some(1),
            }),
            ..Default::default()
        };
        let found = cover(&mut client, request).await.unwrap().distances[0];
        assert!((found - length).abs() < 1e-6, "{route}: {found}");
    }
}
