//! Locks, each with its threads and its events.

use kymo_model::system::{Access, Lock};
use kymo_model::{AnomalyKind, Sink};

use super::body::{Body, Step};
use super::document::Names;
use super::strings::Text;

pub(super) fn read(body: &mut Body, names: &mut Names, sink: &mut impl Sink) -> Step<()> {
    (0..body.events("locks")?).try_for_each(|_| read_lock(body, names, sink))
}

fn read_lock(body: &mut Body, names: &mut Names, sink: &mut impl Sink) -> Step<()> {
    // Id, name, site, kind, validity, and the times of its making and its end.
    let mut head = body.record::<27>()?;
    let name = Some(names.strings.string(Text::short(head.skip(4)))).filter(|name| !name.is_empty());
    let site = names.site(head.u16(), sink);
    let lock = sink.add_lock(Lock { site, name });
    let mut clock = head.skip(2).i64();
    let tracks: Vec<_> = body.numbers("threads")?.into_iter().map(|tid| names.threads.track(tid, sink)).collect();

    for _ in 0..body.events("events of a lock")? {
        let mut event = body.record::<12>()?;
        let (time, mark, thread, kind) = (event.advance(&mut clock), event.u16(), event.u8(), event.u8());
        let Some(&track) = tracks.get(usize::from(thread)).filter(|_| kind < 6) else {
            sink.anomaly(AnomalyKind::MalformedData, "events of locks", 1, None);
            continue;
        };
        let access = if kind < 3 { Access::Exclusive } else { Access::Shared };
        match kind % 3 {
            0 => sink.lock_wait(lock, track, time, access),
            1 => sink.lock_obtain(lock, track, time, access),
            // An exclusive release has the latest thread to obtain the lock, which can be the next holder already.
            _ => sink.lock_release(lock, (access == Access::Shared).then_some(track), time, access),
        }
        if mark != 0 {
            let site = names.site(mark, sink);
            sink.lock_mark(lock, track, site);
        }
    }
    Ok(())
}
