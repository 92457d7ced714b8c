//! Ids of processes, threads, spans and flows, each of which may be a number or any text.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use kymo_model::event::Key;
use kymo_model::{Sink, TrackId};
use rustc_hash::FxHashMap;

use super::event::Event;
use super::numbers;
use super::scanner::Token;

/// Processes and threads that go by a text are numbered from here.
const FIRST_MADE_UP: u64 = 1 << 32;

pub fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(value)
}

/// A number in decimal or, after `0x`, in hexadecimal.
pub fn number(token: Token<'_>) -> Option<u64> {
    match token.bare().strip_prefix(b"0x") {
        Some(digits) => u64::from_str_radix(str::from_utf8(digits).ok()?, 16).ok(),
        None => numbers::integer(token.bare())?.try_into().ok(),
    }
}

pub fn id(token: Token<'_>) -> Option<u64> {
    (!token.is_absent()).then(|| number(token).unwrap_or_else(|| hash(token.text())))
}

/// The key of an async event or a flow, whose ids count apart in each `family`.
pub fn key(event: &Event<'_>, pid: u64, family: impl Hash) -> Option<Key> {
    let local = id(event.id2.member("local"));
    let id = local.or_else(|| id(event.id2.member("global"))).or_else(|| id(event.id))?;
    Some(Key { space: hash((family, event.scope.text(), local.map(|_| pid))), id })
}

#[derive(Default)]
pub struct Threads {
    made_up: FxHashMap<String, u64>,
    tracks: FxHashMap<(u64, u64), TrackId>,
    /// The process that each thread id was first seen in.
    processes: FxHashMap<u64, u64>,
    pub names: FxHashMap<(u64, u64), String>,
    pub process_names: FxHashMap<u64, String>,
}

impl Threads {
    #[inline(always)]
    fn id(&mut self, token: Token<'_>) -> Option<u64> {
        numbers::integer(token.bare()).and_then(|id| id.try_into().ok()).or_else(|| self.make_up(token))
    }

    #[cold]
    fn make_up(&mut self, token: Token<'_>) -> Option<u64> {
        let next = FIRST_MADE_UP + self.made_up.len() as u64;
        let text = || numbers::integer(token.bare()).map_or_else(|| token.string(), |negative| negative.to_string());
        (!token.is_absent()).then(|| *self.made_up.entry(text()).or_insert(next))
    }

    /// An event's process and thread. With no thread, it is on its process's main one.
    #[inline(always)]
    pub fn ids(&mut self, event: &Event<'_>) -> (u64, u64) {
        let pid = self.id(event.pid).unwrap_or(0);
        (pid, self.id(event.tid).unwrap_or(pid))
    }

    #[inline(always)]
    pub fn track(&mut self, sink: &mut impl Sink, (pid, tid): (u64, u64)) -> TrackId {
        self.tracks.get(&(pid, tid)).copied().unwrap_or_else(|| {
            self.note((pid, tid));
            *self.tracks.entry((pid, tid)).or_insert(sink.thread(pid, tid))
        })
    }

    pub fn note(&mut self, (pid, tid): (u64, u64)) {
        self.processes.entry(tid).or_insert(pid);
    }

    pub fn process_of(&self, tid: u64) -> u64 {
        self.processes.get(&tid).copied().unwrap_or(0)
    }

    /// Names the tracks and processes, by their metadata or else by the text of their ids.
    pub fn finish(&self, sink: &mut impl Sink) {
        let texts: FxHashMap<u64, &String> = self.made_up.iter().map(|(text, &id)| (id, text)).collect();
        for (&(pid, tid), &track) in &self.tracks {
            if let Some(name) = self.names.get(&(pid, tid)).or(texts.get(&tid).copied()) {
                sink.name_track(track, name);
            }
            if let Some(name) = texts.get(&pid) {
                sink.name_process(pid, name);
            }
        }
        self.process_names.iter().for_each(|(&pid, name)| sink.name_process(pid, name));
    }
}
