//! One task's scan: the engine describes the columns once, and then each split in turn.

mod counted;
mod first_pass;
mod opener;
mod plan;
mod top;

use std::collections::VecDeque;
use std::sync::Arc;

use opener::{Opened, Opener};

use crate::batch::Batch;
use crate::io::Ahead;
use crate::metrics::Metrics;
use crate::{Context, Result, ScanCache};

/// A footer that has yet to be read is expected to take at least this much memory.
const MIN_FOOTER_BYTES: usize = 256 << 10;

/// Reads splits into batches.
pub struct Scan {
    opener: Arc<Opener>,
    split: Opened,
    /// The encoded specs of the upcoming splits, each with the background job that may be
    /// opening it.
    expected: VecDeque<(Vec<u8>, Ahead<Opened>)>,
    is_remote: bool,
    /// The memory used by the latest footer, as an estimate for the next one.
    footer_bytes: usize,
}

impl Scan {
    /// Starts a scan from an encoded `ScanSpec` and an encoded `FilterSpec`. They are decoded only
    /// if no other task of the executor has done so already.
    pub fn new(
        context: Context,
        cache: Arc<ScanCache>,
        scan: &[u8],
        filter: &[u8],
    ) -> Result<Self> {
        Ok(Self {
            opener: Arc::new(Opener::new(context, cache, [scan, filter])?),
            split: Opened::NoRows,
            expected: VecDeque::new(),
            is_remote: false,
            footer_bytes: 0,
        })
    }

    /// What the scan has done so far.
    pub fn metrics(&self) -> &Metrics {
        &self.opener.context.metrics
    }

    /// Closes the current split and opens the one in `encoded_spec`, a `SplitSpec`. This is the
    /// only call that may report a file as unsupported.
    pub fn open_split(&mut self, encoded_spec: &[u8]) -> Result<()> {
        self.split = Opened::NoRows;
        let mut head_start = None;
        if self
            .expected
            .front()
            .is_some_and(|(next, _)| next == encoded_spec)
        {
            let ahead = self.expected.pop_front();
            head_start = self.metrics().waiting(|| ahead?.1.take());
        }
        let mut split = match head_start.map_or_else(|| self.opener.open(encoded_spec), Ok)? {
            Opened::File(split) => split,
            other => {
                self.split = other;
                return Ok(());
            }
        };
        self.is_remote = !split.reader.is_local();
        self.footer_bytes = split.reader.footer_memory();
        if split.reader.may_have_rows() {
            self.opener.prepare(&mut split)?;
            self.opener.keep_only_top_rows(&mut split)?;
            self.split = Opened::File(split);
        }
        Ok(())
    }

    /// Whether announcing the next splits with [`expect`](Self::expect) is worthwhile, which it is
    /// when the latest file was remote.
    pub fn benefits_from_prefetch(&self) -> bool {
        self.is_remote
    }

    /// Announces a split that will be opened after those already announced. If memory allows, a
    /// background thread starts to open it.
    pub fn expect(&mut self, encoded_spec: Vec<u8>) {
        let (opener, own, ahead) = (
            Arc::clone(&self.opener),
            encoded_spec.clone(),
            Ahead::default(),
        );
        if opener.has_room_ahead(self.footer_bytes.max(MIN_FOOTER_BYTES)) {
            ahead.start(move || opener.open_ahead(&own));
        }
        self.expected.push_back((encoded_spec, ahead));
    }

    /// Whether all rows of the last batch are known to pass the filter's conditions. If not, the
    /// engine has to test them.
    pub fn is_last_batch_filtered(&self) -> bool {
        matches!(&self.split, Opened::File(split) if split.reader.is_last_batch_filtered())
    }

    /// The split's next rows, in the columns asked for.
    pub fn next_batch(&mut self) -> Result<Option<Batch>> {
        let batch = match &mut self.split {
            Opened::NoRows => None,
            Opened::Counted(rows) => rows.next_batch(),
            Opened::File(split) => split.reader.next_batch()?,
        };
        let Some(mut batch) = batch else {
            self.split = Opened::NoRows;
            return Ok(None);
        };
        let schema = &self.opener.plan.spec.fields;
        // The key columns that only equality deletes needed come last.
        batch.columns.truncate(schema.len());
        Batch::new(Arc::clone(schema), batch).map(Some)
    }
}
