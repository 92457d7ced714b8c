//! Sites that moved.

use kymo_analysis::diff::Verdict::*;

use crate::program::{Program, changes, part, row};

/// A program with three more sites, all named `step`.
fn stepping() -> Program {
    let mut program = Program::quiet();
    program.parts.extend([part("step", "a/one.rs", 10, 1e3), part("step", "a/one.rs", 20, 4e3)]);
    program.parts.push(part("step", "a/two.rs", 5, 9e3));
    program
}

#[test]
fn sites_of_one_name_stay_apart_when_lines_and_folders_move() {
    let mut new = stepping().with("*", |it| {
        it.site.line += 10;
        it.site.file = format!(r"C:\ci\{}", it.site.file.replace('/', r"\"));
    });
    new.parts[8].ns *= 2.0;
    new.parts.push(part("step", "b/three.rs", 5, 500.0));
    let found = stepping().against(&new, 5);
    assert_eq!(changes(&found), [("step", Worse), ("step", New)]);
    assert_eq!((found.rows[0].line, found.rows[1].file.as_str()), (20, "b/three.rs"));
}

#[test]
fn a_format_without_places_is_matched_by_name() {
    let found = stepping().against(&stepping().with("*", |it| (it.site.file, it.site.line) = (String::new(), 0)), 5);
    assert_eq!(changes(&found), []);
    assert!(row(&found, "step").is_merged && !row(&found, "hud").is_merged);
}

#[test]
fn a_renamed_site_is_new_and_vanished() {
    let found = Program::quiet().against(&Program::quiet().with("hud", |it| it.site.name = "overlay".into()), 1);
    assert_eq!([row(&found, "hud").verdict, row(&found, "overlay").verdict], [Vanished, New]);
    assert!(row(&found, "hud").effect < -1e5 && !found.is_unlike);
}
