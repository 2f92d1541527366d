//! `gridsolve grids`.

use std::io::Write;

use anyhow::anyhow;
use clap::Args;
use serde_json::{Value, json};

use crate::{
    api::v1::NamedGrid,
    cli::{
        console::{self, cells},
        failure::Failure,
        output::Output,
        service::ServiceFlags,
    },
    formats::{rounded, shortened, write::records::text_or_null},
};

pub(super) const EXAMPLES: &str = "\
Examples:
  gridsolve grids --server localhost:50051
  gridsolve grids --server https://solver.example.com:50051 --token-file token --json";

#[derive(Args)]
pub(super) struct Flags {
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    service: ServiceFlags,
}

pub(super) async fn run(flags: &Flags, output: &Output) -> Result<(), Failure> {
    if !flags.service.is_remote() {
        return Err(Failure::bad_input(anyhow!("only a server holds grids; give --server")));
    }
    output.plan(&[], &flags.service, "try `gridsolve health`")?;
    let (grids, mut out) = (flags.service.catalog().await?, output.stdout());
    if flags.json {
        writeln!(out, "{}", json!({"grids": grids.iter().map(to_json).collect::<Value>()}))?;
    } else if grids.is_empty() {
        writeln!(
            out,
            "The server holds no grids; `gridsolve serve --grid NAME=FILE` gives it one."
        )?;
    } else {
        let headings = cells!["rows", "cols", "unit", "system", "cell", "west, south, east, north"];
        console::print_table(&mut out, headings, grids.iter().map(to_row))?;
    }
    Ok(out.flush()?)
}

fn to_json(grid: &NamedGrid) -> Value {
    let placement = grid.placement.as_ref().map(|place| {
        json!({
            "crs": text_or_null(&place.crs),
            "left": place.left,
            "top": place.top,
            "cell_width": place.cell_width,
            "cell_height": place.cell_height,
        })
    });
    json!({
        "name": grid.name,
        "rows": grid.rows,
        "cols": grid.cols,
        "unit": text_or_null(&grid.unit),
        "placement": placement,
        "bbox": Some(&grid.bbox).filter(|bbox| !bbox.is_empty()),
    })
}

fn to_row(grid: &NamedGrid) -> (Vec<String>, String) {
    let place = grid.placement.as_ref();
    let system = place.map(|place| shortened(&place.crs, 32));
    let cell = place
        .map(|place| format!("{} x {}", rounded(place.cell_width), rounded(place.cell_height)));
    let bbox: Vec<_> = grid.bbox.iter().map(|degrees| format!("{degrees:.3}")).collect();
    let facts = [
        shortened(&grid.unit, 20),
        system.unwrap_or_default(),
        cell.unwrap_or_default(),
        bbox.join(", "),
    ];
    let mut row = cells![grid.rows, grid.cols];
    row.extend(facts.map(|fact| if fact.is_empty() { "-".into() } else { fact }));
    (row, grid.name.clone())
}
