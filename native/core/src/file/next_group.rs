//! Fetches a remote file's next row group while the one before it is decoded.

use std::sync::Arc;

use super::OpenFile;
use super::footer::{RowGroup, byte_range};
use crate::io::Request;
use crate::memory::{Holder, Reservation};

/// The next row group may take this fraction of the task's spare memory.
const SHARE_DIVISOR: usize = 4;

/// The column chunks of a row group that is not open yet, on their way from storage.
pub struct NextGroup {
    pub requests: Vec<Arc<Request>>,
    _reservation: Reservation,
}

impl NextGroup {
    /// Sends the requests, unless memory is too scarce.
    pub fn fetch(file: &OpenFile, group: RowGroup) -> Option<Self> {
        let chunks = Vec::from_iter(
            file.leaves()
                .map(|leaf| byte_range(file.chunk(group, leaf))),
        );
        let (budget, bytes) = (&file.context.budget, file.stored_bytes(group) as usize);
        let mut reservation = budget.reservation(Holder::Task);
        if bytes > budget.spare_share() / SHARE_DIVISOR || !reservation.try_resize(bytes) {
            return None;
        }
        let requests = Request::covering(&file.input, chunks);
        requests.iter().for_each(|request| request.start());
        Some(Self {
            requests,
            _reservation: reservation,
        })
    }
}
