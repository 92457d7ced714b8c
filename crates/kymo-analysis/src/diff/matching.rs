//! Which sites of different runs are the same, though lines moved, files moved or a format keeps neither.

use std::collections::BTreeMap;

use super::run::{Census, Subject};

/// One subject of one run. Base runs come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Member {
    pub run: usize,
    pub subject: u32,
}

fn file_name(subject: &Subject) -> &str {
    subject.file.rsplit(['/', '\\']).next().unwrap_or_default()
}

type Clue = fn(&Subject) -> (&str, &str);

/// What may tell apart sites of one name, the surest first. A line never does: one site can move to another's.
const CLUES: [Clue; 6] = [
    |subject| (&subject.file, &subject.function),
    |subject| (file_name(subject), &subject.function),
    |subject| (&subject.file, ""),
    |subject| (file_name(subject), ""),
    |subject| ("", &subject.function),
    |_| ("", ""),
];

fn grouped<K: Ord>(members: impl IntoIterator<Item = Member>, key: impl Fn(Member) -> K) -> Vec<Vec<Member>> {
    let mut groups = BTreeMap::<K, Vec<Member>>::new();
    members.into_iter().for_each(|member| groups.entry(key(member)).or_default().push(member));
    groups.into_values().collect()
}

pub(super) fn is_on_both_sides(members: &[Member], base_runs: usize) -> bool {
    members.iter().any(|member| member.run < base_runs) && members.iter().any(|member| member.run >= base_runs)
}

/// The members of each row, in the order of their runs.
pub(super) fn pair(runs: &[Census], base_runs: usize) -> Vec<Vec<Member>> {
    let of = |member: Member| &runs[member.run].subjects[member.subject as usize];
    let all = runs.iter().enumerate().flat_map(|(run, census)| {
        (0..census.subjects.len() as u32).map(move |subject| Member { run, subject }).filter(|&it| of(it).count > 0)
    });
    let is_one_run = |one: &Member, other: &Member| one.run == other.run;
    let mut rows = Vec::new();
    for mut unpaired in grouped(all, |member| (of(member).kind, &of(member).name)) {
        let run_count = unpaired.chunk_by(is_one_run).count();
        for clue in CLUES {
            for mut group in grouped(std::mem::take(&mut unpaired), |member| clue(of(member))) {
                group.sort_by_key(|&member| (member.run, file_name(of(member)), of(member).line));
                let by_run: Vec<&[Member]> = group.chunk_by(is_one_run).collect();
                // As many in every run are taken to have kept their order.
                if by_run.len() == run_count && by_run.iter().all(|run| run.len() == by_run[0].len()) {
                    rows.extend((0..by_run[0].len()).map(|place| by_run.iter().map(|run| run[place]).collect()));
                } else {
                    unpaired.extend(group);
                }
            }
        }
        unpaired.sort_by_key(|member| member.run);
        if is_on_both_sides(&unpaired, base_runs) {
            rows.push(unpaired);
        } else {
            rows.extend(grouped(unpaired, |member| (&of(member).file, of(member).line)));
        }
    }
    rows
}

/// Each of a run's subjects that has a row, and that row.
pub(super) fn rows_of(matches: &[Vec<Member>], run: usize) -> impl Iterator<Item = (u32, u32)> {
    (0..).zip(matches).flat_map(move |(row, members)| {
        members.iter().filter(move |member| member.run == run).map(move |member| (member.subject, row))
    })
}
