//! A line for each stack: its names from the outermost in, joined by `;`, then a space and its weight.

use std::io::{self, Write};

use super::Profile;
use crate::Omissions;
use crate::calls::{Calls, Node, Routine};

/// The format has no escapes.
fn plain(name: &str) -> String {
    let ends_line = |letter: char| letter.is_control() || matches!(letter, '\u{2028}' | '\u{2029}');
    let name = name.replace(';', ":").replace(ends_line, " ");
    match name.trim().rsplit_once(' ') {
        // Two numbers at the end of a line are taken for the weights before and after a change.
        Some((start, end)) if end.chars().all(|it| it.is_ascii_digit() || it == '.') => format!("{start}_{end}"),
        _ if name.trim().is_empty() => "[unnamed]".into(),
        _ => name.trim().into(),
    }
}

/// Joins the stacks that read alike. `names` has each routine's place among the distinct names.
fn join_alike(calls: &Calls<'_>, names: &[u32], weights: Vec<u64>) -> (Calls<'static>, Vec<u64>) {
    let (mut joined, mut places, mut sums) = (Calls::default(), Vec::new(), vec![0u64; weights.len()]);
    for (node, weight) in calls.nodes.iter().zip(weights) {
        let caller = node.caller.map(|caller| places[caller as usize]);
        let place = joined.node(Node { caller, routine: names[node.routine as usize] });
        sums[place as usize] = sums[place as usize].saturating_add(weight);
        places.push(place);
    }
    (joined, sums)
}

pub fn folded(profile: &Profile<'_>, left_out: &mut Omissions, out: &mut dyn Write) -> io::Result<()> {
    let (mut calls, mut spelled, mut names) = (&profile.calls, Calls::default(), Vec::new());
    for (place, routine) in calls.routines.iter().enumerate() {
        let name = plain(&routine.name);
        let is_new = profile.written_routines.is_none_or(|written| place >= written);
        left_out.add("exact spellings of names", (is_new && name != routine.name).into());
        names.push(spelled.routine(Routine { name: name.into(), file: "", line: 0 }));
    }
    let mut weights = profile.weights.iter().map(|it| if profile.is_of_zones { it.ns } else { it.count }).collect();
    let joined;
    if spelled.routines.len() < names.len() {
        (joined, weights) = join_alike(calls, &names, weights);
        calls = &joined;
    }

    let (mut path, mut line) = (Vec::new(), String::new());
    for (node, weight) in weights.into_iter().enumerate().filter(|(_, weight)| *weight > 0) {
        path.extend(calls.path(node));
        while let Some(routine) = path.pop() {
            line.push_str(&spelled.routines[routine].name);
            line.push(if path.is_empty() { ' ' } else { ';' });
        }
        line.extend([itoa::Buffer::new().format(weight), "\n"]);
        out.write_all(line.as_bytes())?;
        line.clear();
    }
    Ok(())
}
