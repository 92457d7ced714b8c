//! Reaching programs that the recorder did not start. A call can take seconds, so each is made on a thread of its own.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::{self, sleep};
use std::time::Duration;

use kymo_formats::tracy::Protocol;
use kymo_model::Sink;

use super::dial::{Answer, Client, call, count_unknown_protocol};
use super::discovery::Discovery;

/// The pause between calls to a program that may come back.
const RECALL: Duration = Duration::from_millis(20);
/// The most discovered programs that are called or recorded at one time.
const MAX_DISCOVERED: usize = 64;

/// An address, and what answered there.
type Called = (String, Option<Answer>);

pub(super) struct Network {
    discovery: Option<Discovery>,
    pub reconnects: bool,
    /// The addresses that are being called or recorded.
    taken: HashSet<String>,
    results: (Sender<Called>, Receiver<Called>),
    /// Calls are repeated for as long as this lives.
    life: Arc<()>,
}

impl Network {
    /// `connected` are the addresses that have answered already.
    pub fn new(connected: HashSet<String>, discovery: Option<Discovery>) -> Network {
        Network { discovery, reconnects: false, taken: connected, results: channel(), life: Arc::default() }
    }

    /// The next client, if one has answered.
    pub fn poll(&mut self, sink: &mut impl Sink) -> Option<Box<Client>> {
        let heard: Vec<_> = self.discovery.iter().flat_map(Discovery::poll).collect();
        for heard in heard.into_iter().filter(|heard| heard.announcement.active_seconds.is_some()) {
            let (address, version) = (heard.address.to_string(), heard.announcement.protocol);
            if Protocol::find(version).is_none() {
                // The number comes from anyone on the network, and subjects must be few.
                count_unknown_protocol(u8::try_from(version).ok().map(u32::from), sink);
            } else if self.taken.len() < MAX_DISCOVERED && self.taken.insert(address.clone()) {
                self.start_calling(address, false);
            }
        }
        let (address, answer) = self.results.1.try_recv().ok()?;
        match answer {
            Some(Answer::Client(client)) => return Some(client),
            Some(Answer::NoCommonProtocol) => count_unknown_protocol(None, sink),
            _ => {}
        }
        self.release(address);
        None
    }

    /// Notes that no program at `address` is being recorded now.
    pub fn release(&mut self, address: String) {
        // A discovered program announces itself again.
        if self.reconnects && self.discovery.is_none() {
            self.start_calling(address, true);
        } else {
            self.taken.remove(&address);
        }
    }

    /// Whether no program is connected, and none is expected.
    pub fn is_over(&self) -> bool {
        self.taken.is_empty() && !self.reconnects
    }

    /// Calls `address`; if the call `repeats`, until a Tracy client answers or the recording is over.
    fn start_calling(&mut self, address: String, repeats: bool) {
        let (results, life, called) = (self.results.0.clone(), Arc::downgrade(&self.life), address.clone());
        let work = move || {
            while life.strong_count() > 0 {
                let answer = call(&called);
                if let Some(Answer::NoCommonProtocol) = answer {
                    // It will speak no other until it is replaced, so there is no hurry to call again.
                    sleep(Discovery::ROUND);
                } else if repeats && !matches!(answer, Some(Answer::Client(_))) {
                    sleep(RECALL);
                    continue;
                }
                // If the recording is over, dropping the answer hangs up.
                let _ = results.send((called, answer));
                return;
            }
        };
        if thread::Builder::new().name("kymo-tracy-call".to_owned()).spawn(work).is_err() {
            self.taken.remove(&address);
        }
    }
}
