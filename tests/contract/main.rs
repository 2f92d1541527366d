//! What the contract's comments promise, checked over a real connection.

#[path = "../common/mod.rs"]
mod common;
#[path = "../common/json.rs"]
mod json;
mod planning;
mod refusals;
mod stream;

use common::{cells, check_cases, client, cover, request};
use gridsolve::{
    api::v1,
    grid::{Cell, CellType, Grid, Position},
};
use serde_json::json;

#[tokio::test]
async fn the_inputs_that_broke_other_tools_hold() {
    assert_eq!(check_cases(include_str!("edge-cases.jsonl")).await, 29);
}

#[tokio::test]
async fn stations_in_four_corners_leave_ones_between_them() {
    let city = json!({"rows": 4, "cols": 4, "values": [1,0,0,1, 0,2,2,0, 0,2,2,0, 1,0,0,1]});
    let covered =
        cover(&mut client().await, request("ComputeCoverage", &json!({"city": city}))).await;
    let expected = [0, 1, 1, 0, 1, 2, 2, 1, 1, 2, 2, 1, 0, 1, 1, 0];
    assert_eq!(covered.unwrap().distances, expected.map(f64::from));
}

/// Three rows of zeros and ones, in each of the contract's forms.
fn forms(bits: [u8; 9]) -> Vec<Option<v1::Grid>> {
    fn packed<T: Cell>(grid: &Grid) -> Grid {
        Grid::new(3, 3, grid.to_vec::<T>()).unwrap()
    }
    let grid = Grid::new(3, 3, bits.to_vec()).unwrap();
    let rows = bits.chunks(3).map(|row| row[0] << 7 | row[1] << 6 | row[2] << 5 | 0b10101);
    let sparse = |fill: u8| {
        let listed = (0..9).rev().filter(|&cell| bits[cell] != fill);
        Grid::sparse(
            3,
            3,
            fill.into(),
            listed.map(|cell| (Position::new(cell / 3, cell % 3), bits[cell].into())),
        )
        .unwrap()
    };
    let typed = [
        packed::<u8>,
        packed::<u16>,
        packed::<u32>,
        packed::<i16>,
        packed::<i32>,
        packed::<i64>,
        packed::<f32>,
        packed::<f64>,
    ];
    let others = [Grid::packed(3, 3, CellType::Bit, rows.collect()).unwrap(), sparse(0), sparse(1)];
    let values = v1::Grid { rows: 3, cols: 3, values: grid.to_vec(), ..Default::default() };
    typed
        .map(|pack| pack(&grid))
        .into_iter()
        .chain(others)
        .map(v1::Grid::from)
        .chain([values])
        .map(Some)
        .collect()
}

#[tokio::test]
async fn every_form_works_in_every_field() {
    let mut client = client().await;
    let (corner, far_corner) =
        (forms([1, 0, 0, 0, 0, 0, 0, 0, 0]), forms([0, 0, 1, 0, 0, 0, 0, 0, 0]));
    let (wall, cross) = (forms([0, 1, 0, 0, 1, 0, 0, 0, 0]), forms([0, 1, 0, 1, 0, 1, 0, 1, 0]));
    for form in 0..corner.len() {
        let (stones, goal, obstacles) =
            (corner[form].clone(), far_corner[form].clone(), wall[form].clone());
        let plain = v1::SpreadStonesRequest {
            stones,
            obstacles,
            include_potentials: true,
            ..Default::default()
        };
        for request in [
            v1::SpreadStonesRequest { target: goal.clone(), ..plain.clone() },
            v1::SpreadStonesRequest { at_least: goal.clone(), ..plain.clone() },
            v1::SpreadStonesRequest { at_most: goal, ..plain.clone() },
        ] {
            let reply = client.spread_stones(request).await.unwrap().into_inner();
            let potentials = reply.potentials.unwrap();
            assert_eq!(
                (reply.total_moves, cells(&potentials)[0] - cells(&potentials)[2]),
                (Some(6), 6.0)
            );
            let packed_as =
                plain.stones.as_ref().unwrap().packed.as_ref().map(|_| v1::CellType::Int32);
            assert_eq!(potentials.packed.map(|packed| packed.cell_type()), packed_as);
        }

        let request = v1::ComputeCoverageRequest {
            city: corner[form].clone(),
            costs: wall[form].clone(),
            ..Default::default()
        };
        let distances = cover(&mut client, request).await.unwrap().distances;
        assert_eq!(distances, [0.0, 0.5, 0.0, 0.0, 0.5, 0.0, 0.0, 0.0, 0.0]);

        let reply =
            client.play_grid_game(v1::PlayGridGameRequest { points: cross[form].clone() }).await;
        assert_eq!(reply.unwrap().into_inner().second_robot_points, Some(2));
    }
}
