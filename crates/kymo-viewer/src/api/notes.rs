//! The user's notes. They are kept in a small file beside the trace, which itself is never written.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use axum::Json;
use axum::http::StatusCode;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::Failure;
use super::time::TimeSpan;
use crate::session::{Session, lock};

const MOST_NOTES: usize = 1000;
const MOST_CHARS: usize = 1000;
/// More than the most notes can take.
const MOST_FILE_BYTES: u64 = 16 << 20;
const UPLOADED: &str = "A file that was opened in the page has no folder to save notes in";

#[derive(Clone, Serialize, Deserialize, TS)]
pub(super) struct UserNote {
    id: u32,
    span: TimeSpan,
    text: String,
}

#[derive(Clone, Serialize, TS)]
pub(super) struct UserNotes {
    list: Vec<UserNote>,
    /// Why they last only as long as this server; null if they are saved.
    unsaved: Option<String>,
}

/// One change at a time, so that two pages do not undo each other's.
#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub(super) enum NoteChange {
    Put(UserNote),
    Remove(u32),
}

/// The notes that could not be saved.
#[derive(Default)]
pub(crate) struct Unsaved(Mutex<Option<UserNotes>>);

fn file_of(session: &Session) -> Result<PathBuf, String> {
    let path = session.uploaded_bytes.is_none().then(|| session.trace().path().with_added_extension("notes.json"));
    path.ok_or(UPLOADED.to_owned())
}

fn read(path: &Path) -> Result<Vec<UserNote>, String> {
    let parse = || match path.metadata() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
        Ok(found) if !found.is_file() => Err(io::Error::other("it is not a regular file")),
        _ => Ok(serde_json::from_reader(io::BufReader::new(std::fs::File::open(path)?.take(MOST_FILE_BYTES)))?),
    };
    parse().map_err(|error: io::Error| format!("{} cannot be read as notes ({error})", path.display()))
}

/// Replaces the file in one step, so that a crash leaves the old notes or the new.
fn write(path: &Path, notes: &[UserNote]) -> io::Result<()> {
    if notes.is_empty() {
        return if path.exists() { std::fs::remove_file(path) } else { Ok(()) };
    }
    let mut draft = tempfile::NamedTempFile::new_in(std::path::absolute(path)?.parent().unwrap_or(path))?;
    draft.write_all(&serde_json::to_vec_pretty(notes)?)?;
    draft.as_file().sync_all()?;
    Ok(draft.persist(path).map(drop)?)
}

/// Notes that failed to be saved stay in memory, and are tried again at the next change.
fn current(session: &Session, unsaved: &Option<UserNotes>) -> UserNotes {
    unsaved.clone().unwrap_or_else(|| match file_of(session).and_then(|path| read(&path)) {
        Ok(list) => UserNotes { list, unsaved: None },
        Err(reason) => UserNotes { list: Vec::new(), unsaved: Some(reason) },
    })
}

pub(super) fn list(session: &Session) -> Json<UserNotes> {
    Json(current(session, &lock(&session.unsaved_notes.0)))
}

pub(super) fn change(session: &Session, change: NoteChange) -> Result<Json<UserNotes>, Failure> {
    let mut unsaved = lock(&session.unsaved_notes.0);
    let mut list = current(session, &unsaved).list;
    match change {
        NoteChange::Remove(id) => list.retain(|note| note.id != id),
        NoteChange::Put(new) => {
            list.retain(|note| note.id != new.id);
            if list.len() >= MOST_NOTES || new.text.chars().count() > MOST_CHARS {
                let limits = format!("A trace can have {MOST_NOTES} notes of {MOST_CHARS} characters.");
                return Err((StatusCode::CONFLICT, limits));
            }
            list.push(new);
            list.sort_by_key(|note| (kymo_model::Span::from(note.span).start, note.id));
        }
    }
    // A file that holds something else is not ours to replace.
    let saved = file_of(session).and_then(|path| {
        read(&path)?;
        write(&path, &list).map_err(|error| format!("{} cannot be written ({error})", path.display()))
    });
    let notes = UserNotes { list, unsaved: saved.err() };
    *unsaved = notes.unsaved.is_some().then(|| notes.clone());
    Ok(Json(notes))
}
