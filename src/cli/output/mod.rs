//! Where an answer goes: standard output, and files that appear only if the command succeeds.

mod extent;
mod labels;
mod names;
mod picture_flags;

use std::{
    cell::Cell,
    io::{self, BufWriter, ErrorKind, Write},
    path::Path,
    rc::Rc,
};

use anyhow::anyhow;

pub(super) use extent::Extent;
pub(super) use labels::{Label, Labels};
pub(super) use names::{
    grid_file, map_table_file, matrix_file, picture_file, shapes_file, table_file,
};
pub(super) use picture_flags::PictureFlags;

use super::{
    console,
    failure::{Exit, Failure},
    service::ServiceFlags,
    signals::interruption,
};
use crate::formats::write::{self, Layer, Sink, Staging};

pub(super) struct Output {
    pub(super) files: Staging,
    is_closed: Rc<Cell<bool>>,
}

impl Output {
    /// Runs `command`, and gives its files their names if it succeeds.
    pub(super) async fn deliver(
        command: impl AsyncFnOnce(&Self) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let output = Self { files: Staging::default(), is_closed: Rc::default() };
        output.stop_on(interruption()?, |signal| 128 + signal);
        let outcome = command(&output).await.and_then(|()| Ok(output.files.commit()?));
        output.files.discard();
        outcome
    }

    /// Comes before any file is read. Checks that `files` can be written, and starts the clock of
    /// `--timeout`, whose error suggests the `quicker` way.
    pub(super) fn plan(
        &self,
        files: &[&Path],
        service: &ServiceFlags,
        quicker: &'static str,
    ) -> Result<(), Failure> {
        if let Some(time) = service.timeout {
            self.stop_on(tokio::time::sleep(time), move |()| {
                let time = humantime::format_duration(time);
                let late = anyhow!("no answer within {time}; raise --timeout, or {quicker}");
                Exit::Unreachable.because(late).tell().into()
            });
        }
        self.files.plan(files)?;
        for path in service.files() {
            let kept = self.files.note_input(path);
            kept.map_err(|error| error.context(format!("cannot read {}", path.display())))?;
        }
        Ok(())
    }

    /// Ends the process at an `event`, with no files, and with the code that `exit` makes of it.
    /// That is done on a thread of the runtime's, so it works whatever this one is busy with or is
    /// waiting for.
    fn stop_on<T>(
        &self,
        event: impl Future<Output = T> + Send + 'static,
        exit: impl FnOnce(T) -> i32 + Send + 'static,
    ) {
        let files = self.files.clone();
        tokio::spawn(async move {
            let event = event.await;
            if let Some(_no_more_files) = files.discard() {
                std::process::exit(exit(event));
            }
        });
    }

    /// Starts the grid file `path`.
    pub(super) fn grid(&self, path: &Path, layer: Layer) -> anyhow::Result<Box<dyn Sink>> {
        console::about(path, |notes| write::create(path, layer, &self.files, notes))
    }

    /// Standard output. Flush it to learn whether it could be written.
    pub(super) fn stdout(&self) -> BufWriter<Stdout> {
        BufWriter::new(Stdout { is_closed: self.is_closed.clone() })
    }

    /// Whether the pipe has closed and no file waits for the rest of the answer.
    pub(super) fn is_unwanted(&self) -> bool {
        self.is_closed.get() && self.files.is_empty()
    }
}

/// Standard output, on which a closed pipe is no error.
pub(super) struct Stdout {
    is_closed: Rc<Cell<bool>>,
}

impl Stdout {
    fn attempt(&self, action: impl FnOnce(io::Stdout) -> io::Result<()>) -> io::Result<()> {
        if self.is_closed.get() {
            return Ok(());
        }
        match action(io::stdout()) {
            Ok(()) => Ok(()),
            Err(error) if error.kind() == ErrorKind::BrokenPipe => {
                self.is_closed.set(true);
                Ok(())
            }
            Err(error) => {
                let message = format!("cannot write to standard output: {error}");
                Err(io::Error::new(error.kind(), message))
            }
        }
    }
}

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.attempt(|mut out| out.write_all(bytes)).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.attempt(|mut out| out.flush())
    }
}
