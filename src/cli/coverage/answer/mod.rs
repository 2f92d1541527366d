//! The way out of `gridsolve coverage`.
//!
//! The [`flags`] and the [`question`] settle what is [`wanted`]. The answer's [`grids`] and its
//! [`matrix`] go to their outputs as they arrive. The rest makes a [`report`], which is told as
//! [`notes`], [`words`], [`tables`], [`json`] and [`pictures`].

mod flags;
mod grids;
mod json;
mod matrix;
mod notes;
mod obstacles;
mod pictures;
mod question;
mod report;
mod shapes;
mod tables;
mod wanted;
mod words;

use anyhow::{Context, Result, anyhow};

pub(super) use flags::AnswerFlags;
pub(super) use question::Question;

use crate::{
    api::v1,
    cli::{
        failure::Failure,
        output::{Labels, Output},
        service::{CoverageStream, Piece, ServiceFlags},
    },
    formats::memory,
};
use grids::AnswerGrid;
use json::JsonAnswer;
use matrix::MatrixFile;
use report::Report;
use wanted::{Wanted, WantedGrid};

/// Asks the `service` the `question`, and tells its answer wherever the `flags` ask.
pub(super) async fn run(
    flags: &AnswerFlags,
    question: Question,
    service: &ServiceFlags,
    output: &Output,
) -> Result<(), Failure> {
    let wanted = Wanted::new(flags, &question).map_err(Failure::bad_input)?;
    check_memory(&question, &wanted, service.is_remote())?;
    let open = |grid| AnswerGrid::open(grid, &wanted, &question, output);
    let mut grids = wanted.grids.iter().map(open).collect::<Result<Vec<_>>>()?;
    let mut json = open_json(&wanted, &grids, output)?;
    let matrix = wanted.lists.matrix_file.as_ref();
    let mut matrix = matrix.map(|path| MatrixFile::open(path, &question, output)).transpose()?;

    let (request, window) = (wanted.request(&question), wanted.window.clone());
    let mut stream = CoverageStream::new(
        service.open().await?,
        request,
        &question.request.stations,
        question.extent.shape,
        window,
        wanted.keeps_loads,
    );
    let mut sites = None;
    let totals = loop {
        if output.is_unwanted() {
            return Ok(());
        }
        match stream.next().await.map_err(|refusal| explain(refusal, &question))? {
            Piece::Sites(chosen) => sites = Some(chosen),
            Piece::Tile(mut tile) => {
                grids.iter_mut().try_for_each(|grid| grid.write(&mut tile, &mut json))?
            }
            Piece::MatrixRows(rows) => {
                matrix.iter_mut().try_for_each(|file| file.write(&rows, sites.as_ref()))?
            }
            Piece::Totals(totals) => break *totals,
        }
    };
    drop(stream);

    matrix
        .into_iter()
        .try_for_each(|file| file.finish(totals.summary.stations() as usize, output))?;
    let report = Report { question: &question, wanted: &wanted, sites, totals };
    Ok(finish(&report, grids, json, output)?)
}

/// Refuses places so many that sending them and holding their part of the answer would end the
/// process.
fn check_memory(question: &Question, wanted: &Wanted, is_remote: bool) -> Result<()> {
    let request = &question.request;
    let candidates = request.siting.as_ref().map_or(0, |siting| siting.candidates.len());
    let places = request.stations.len() + candidates + request.destinations.len();
    // A service in this process has copies of its own. A list that grows may hold twice its items.
    let sent = places * size_of::<v1::Station>() * if is_remote { 2 } else { 5 };
    let loads =
        usize::from(wanted.keeps_loads) * request.stations.len() * size_of::<v1::StationLoad>();
    let trips = request.destinations.len() * size_of::<v1::Trip>();
    memory::check(sent + 2 * (loads + trips), None)
        .with_context(|| format!("the answer for {places} places"))
}

/// For `-o FILE.json` and for `--json`, which hold several grids.
fn open_json(wanted: &Wanted, grids: &[AnswerGrid], output: &Output) -> Result<Vec<JsonAnswer>> {
    let layers = |holds: fn(&WantedGrid) -> bool| {
        let held = grids.iter().filter(move |grid| holds(grid.wanted));
        held.map(|grid| (grid.wanted.kind.key(), &grid.layer))
    };
    let mut json = Vec::new();
    if let Some(path) = &wanted.json_file {
        json.push(JsonAnswer::new(
            Box::new(output.files.create(path)?),
            layers(|grid| grid.is_in_json_file),
        )?);
    }
    if wanted.prints_json {
        json.push(JsonAnswer::new(Box::new(output.stdout()), layers(|grid| grid.is_printed))?);
    }
    Ok(json)
}

/// Completes the files, and prints what comes after the tiles.
fn finish(
    report: &Report,
    grids: Vec<AnswerGrid>,
    json: Vec<JsonAnswer>,
    output: &Output,
) -> Result<()> {
    notes::tell(report);
    tables::write_files(report, &output.files)?;
    let mut printed = Vec::new();
    for AnswerGrid { wanted, file, picture, table, .. } in grids {
        file.into_iter().try_for_each(|mut file| file.finish())?;
        if let Some((path, values)) = wanted.picture.as_ref().zip(picture) {
            pictures::draw(report, wanted.kind, values, output.files.create(path)?)?;
        }
        printed.extend(table.map(|cells| (wanted.kind, cells)));
    }
    json.into_iter().try_for_each(|json| json.finish(report))?;
    if !report.wanted.prints_json {
        words::write(output.stdout(), report, &printed)?;
    }
    Ok(())
}

/// Puts the user's places in a refusal, where the service knows only their numbers.
fn explain(refusal: Failure, question: &Question) -> Failure {
    let lists = [
        ("stations", "station", &question.stations),
        ("siting.candidates", "candidate", &question.candidates),
        ("destinations", "destination", &question.destinations),
    ];
    let name = |refusal: Failure, (list, noun, labels): (_, &str, &Labels)| {
        let describe = |number: usize| Some(labels.get(number)?.describe(noun, number));
        // A refusal may also open as "station 3", which for a misplaced one goes on "at row 1".
        let opening = |message: String| {
            let (number, rest) = message.strip_prefix(noun)?.trim_start().split_once(' ')?;
            let place = describe(number.parse().ok()?)?;
            let way_out =
                if rest.starts_with("at ") { "; --skip-misplaced leaves it out" } else { "" };
            Some(anyhow!("{place} {rest}{way_out}"))
        };
        match opening(refusal.error.to_string()) {
            Some(error) => refusal.exit.because(error),
            None => refusal.naming(list, describe),
        }
    };
    lists
        .into_iter()
        .fold(refusal, name)
        .naming("changes", |number| question.change_names.get(number).cloned())
}
