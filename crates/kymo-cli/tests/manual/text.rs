//! What can be checked by reading the pages.

use std::process::Command;

use crate::KYMO;
use crate::pages::{self, Page, checkout};

/// Without comments, and without what rustfmt may add or take.
fn tokens(code: &str) -> String {
    let lines = code.lines().map(|line| line.split_once("//").map_or(line, |(code, _)| code));
    lines.flat_map(str::chars).filter(|letter| !letter.is_whitespace() && *letter != ',').collect()
}

#[test]
fn every_rust_example_stands_in_a_program() {
    let programs = [
        "crates/kymo-adapter-tests/tests/manual/main.rs",
        "crates/kymo-wgpu/tests/vulkan.rs",
        "examples/bevy/src/main.rs",
    ];
    let known = programs.map(|path| tokens(&std::fs::read_to_string(checkout().join(path)).unwrap())).concat();
    let mut pages = pages::all();
    // Its program is built as a project of its own.
    pages.retain(|page| !page.path.ends_with("README.md"));
    let pieces: Vec<_> = pages.iter().flat_map(|page| page.fenced("rust")).flat_map(|it| it.split("\n\n")).collect();
    let missing: Vec<_> = pieces.iter().filter(|piece| !known.contains(&tokens(piece))).collect();
    assert!(!pieces.is_empty() && missing.is_empty(), "not in {programs:?}: {missing:#?}");
}

#[test]
fn every_option_that_is_shown_with_a_command_exists() {
    let mut checked = 0;
    for page in pages::all() {
        let quoted = page.paragraphs().flat_map(|paragraph| paragraph.split('`').skip(1).step_by(2));
        for line in quoted.chain(page.indented().flat_map(str::lines)) {
            let mut words = line.split([' ', '\n', '[', ']']).filter(|word| !word.is_empty());
            let (Some("kymo"), Some(command)) = (words.next(), words.next()) else { continue };
            if !command.bytes().all(|letter| letter.is_ascii_lowercase()) {
                continue;
            }
            for option in words.take_while(|word| !["--", "#", "&&"].contains(word)).filter(|it| it.starts_with('-')) {
                // An option that exists gives the help, or complains of its value.
                let complaint = Command::new(KYMO).args([command, option, "--help"]).output().unwrap().stderr;
                let complaint = String::from_utf8(complaint).unwrap();
                let exists = !complaint.contains("unexpected argument") && !complaint.contains("unrecognized");
                assert!(exists, "{}: {complaint}", page.path.display());
                checked += 1;
            }
        }
    }
    assert!(checked > 50, "{checked}");
}

fn anchor(heading: &str) -> String {
    let kept = heading.trim().chars().filter(|letter| letter.is_alphanumeric() || " -_".contains(*letter));
    kept.collect::<String>().replace(' ', "-").to_lowercase()
}

#[test]
fn every_link_within_the_project_leads_somewhere() {
    for page in pages::all() {
        let links = page.paragraphs().flat_map(|it| it.split("](").skip(1)).map(|it| it.split_once(')').unwrap().0);
        for link in links.filter(|link| !link.contains("://")) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let path = if file.is_empty() { page.path.clone() } else { page.path.parent().unwrap().join(file) };
            let has_heading = |target: Page| {
                let lines = target.text.lines().filter(|line| line.starts_with('#'));
                lines.map(|line| anchor(line.trim_start_matches('#'))).any(|anchor| anchor == heading)
            };
            let is_good = path.exists() && (heading.is_empty() || has_heading(Page::read(path)));
            assert!(is_good, "{}: {link}", page.path.display());
        }
    }
}
