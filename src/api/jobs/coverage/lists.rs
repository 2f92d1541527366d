//! Cuts long lists into messages of at most the contract's 2 MiB.

use std::iter::{self, Peekable};

use crate::Result;

/// A message ends once it has this many bytes, and no entry adds more.
const MESSAGE_BYTES: usize = 900_000;
/// Entries take more room in memory than on the wire.
const MOST_ENTRIES: usize = 4096;

/// The entries of each message, given the most bytes that one takes.
pub(super) fn batches<T>(
    mut entries: impl Iterator<Item = T>,
    entry_bytes: usize,
) -> impl Iterator<Item = Vec<T>> {
    let most = MOST_ENTRIES.min(MESSAGE_BYTES / entry_bytes);
    iter::from_fn(move || {
        Some(entries.by_ref().take(most).collect::<Vec<_>>()).filter(|batch| !batch.is_empty())
    })
}

/// The same for entries that each have a head and a list, which goes on in the next entry if it is
/// too long. `entry` makes one from a head, some items, and whether more of them follow.
pub(super) fn continued_batches<H, L: Iterator, T>(
    mut lists: impl Iterator<Item = Result<(H, L)>>,
    [head_bytes, item_bytes]: [usize; 2],
    entry: impl Fn(&H, Vec<L::Item>, bool) -> T,
) -> impl Iterator<Item = Result<Vec<T>>> {
    let mut unfinished: Option<(H, Peekable<L>)> = None;
    iter::from_fn(move || {
        let (mut batch, mut bytes) = (Vec::new(), 0);
        while bytes < MESSAGE_BYTES && batch.len() < MOST_ENTRIES {
            let (head, mut list) = match unfinished.take() {
                Some(unfinished) => unfinished,
                None => match lists.next() {
                    Some(Ok((head, list))) => (head, list.peekable()),
                    Some(Err(error)) => return Some(Err(error)),
                    None => break,
                },
            };
            let items: Vec<_> = list.by_ref().take(MESSAGE_BYTES / item_bytes).collect();
            bytes += head_bytes + items.len() * item_bytes;
            let continues = list.peek().is_some();
            batch.push(entry(&head, items, continues));
            unfinished = continues.then_some((head, list));
        }
        (!batch.is_empty()).then_some(Ok(batch))
    })
}
