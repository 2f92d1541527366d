//! Calls each of gridsolve's three methods through the crate's generated client.
//!
//! ```text
//! cargo run --example client [HOST:PORT]
//! ```

use std::{env, time::Duration};

use anyhow::{Context, Result, bail};
use gridsolve::{
    api::v1::{self, compute_coverage_response::Event, solver_service_client::SolverServiceClient},
    grid::Grid,
};
use tonic::{Code, Request, transport::Channel};
use tonic_types::StatusExt;

#[tokio::main]
async fn main() -> Result<()> {
    let address = env::args().nth(1).unwrap_or_else(|| "127.0.0.1:50051".to_owned());
    let mut client = SolverServiceClient::connect(format!("http://{address}")).await?;

    let stones = Some(Grid::new(3, 3, vec![3, 0, 0, 0, 1, 1, 0, 2, 2])?.into());
    let request = v1::SpreadStonesRequest { stones, ..Default::default() };
    let spread = client.spread_stones(with_deadline(request)).await?.into_inner();
    println!("moves: {}", spread.total_moves());

    let points = Some(Grid::new(2, 3, vec![2, 5, 4, 1, 5, 1])?.into());
    let request = v1::PlayGridGameRequest { points };
    let game = client.play_grid_game(with_deadline(request)).await?.into_inner();
    println!("points: {}", game.second_robot_points());

    let (rows, cols) = (1500, 2000);
    let cells = (0..rows * cols).map(|cell| u8::from(cell % 10_007 == 0)).collect();
    let (distances, summary) = coverage(&mut client, Grid::new(rows, cols, cells)?).await?;
    let checksum = distances.iter().fold(0, |sum, &next| (sum * 31 + u32::from(next)) % 1_000_003);
    println!("stations: {}\nchecksum: {checksum}", summary.stations());

    let stones = Some(Grid::new(1, 2, vec![1, -4])?.into());
    let request = v1::SpreadStonesRequest { stones, ..Default::default() };
    match client.spread_stones(with_deadline(request)).await {
        Err(refusal) if refusal.code() == Code::InvalidArgument => {
            let details = refusal.get_details_bad_request().context("no field was named")?;
            for violation in details.field_violations {
                println!("refused {}: {}", violation.field, refusal.message());
            }
            Ok(())
        }
        other => bail!("expected a refusal, got {other:?}"),
    }
}

/// The deadline travels with the call, and the server abandons the work when it passes.
fn with_deadline<T>(message: T) -> Request<T> {
    let mut request = Request::new(message);
    request.set_timeout(Duration::from_secs(60));
    request
}

/// Sends a city, packed as it lies in memory, and assembles its distances from the tiles.
async fn coverage(
    client: &mut SolverServiceClient<Channel>,
    city: Grid,
) -> Result<(Vec<u16>, v1::CoverageSummary)> {
    let mut distances = Vec::with_capacity(city.shape().cells());
    let request = v1::ComputeCoverageRequest {
        city: Some(city.into()),
        distance_type: v1::CellType::Uint16.into(),
        ..Default::default()
    };
    let mut stream = client.compute_coverage(with_deadline(request)).await?.into_inner();

    let mut totals = None;
    // A stream can fail after some tiles, and then `message` gives the error.
    while let Some(response) = stream.message().await? {
        match response.event {
            // Tiles come in reading order, each whole rows or a piece of one row.
            Some(Event::Tile(tile)) => {
                let cells = Grid::try_from(tile.distances.context("a tile has no distances")?)?;
                distances.extend(cells.to_vec::<u16>());
            }
            Some(Event::Progress(progress)) => {
                let percent = 100.0 * progress.done() as f64 / progress.total as f64;
                eprint!("\rcoverage {percent:3.0}%");
            }
            Some(Event::Summary(summary)) => totals = Some(summary),
            _ => {}
        }
    }
    eprintln!();
    Ok((distances, totals.context("the stream ended before its summary")?))
}
