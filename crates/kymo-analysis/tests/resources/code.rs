use std::fs;
use std::path::Path;

use kymo_analysis::resources::costs::Costs;
use kymo_analysis::resources::disassembly::{NoCode, code_near, disassemble};
use kymo_analysis::resources::files::{NoSource, Roots, source};
use kymo_model::code::{Blob, BlobKind, Code, SourceLine};
use kymo_model::system::Sample;
use kymo_model::{Sink, Site, Span, SystemSink};
use kymo_testkit::{Loaded, Scratch, record};

use crate::go_on;

fn write(path: &Path, text: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

#[test]
fn only_plain_files_under_a_root_are_read() {
    let scratch = Scratch::default();
    let (outside, root) = (scratch.folder.path(), scratch.folder.path().join("game"));
    for file in ["secret", "game-notes/a.rs", "game/.env", "game/.git/config"] {
        write(&outside.join(file), "private");
    }
    write(&root.join("src/a.rs"), "shown");
    write(&root.join("large.rs"), vec![b'x'; 5 << 20]);
    write(&root.join("binary"), [1, 0, 1]);
    #[cfg(unix)]
    for (link, target) in [("out.rs", "../secret"), ("up", ".."), ("env.rs", ".env"), ("git", ".git"), ("loop", "loop")]
    {
        std::os::unix::fs::symlink(target, root.join(link)).unwrap();
    }
    let (trace, roots) = (record(|_| {}).trace, Roots::new(std::slice::from_ref(&root)));
    let read = |path: &str| source(&trace, &roots, path).map(|source| source.text);
    let absolute = |path: &str| outside.join(path).display().to_string();

    for path in
        ["src/a.rs", "./build/../src/a.rs", &absolute("game/src/a.rs"), r"C:\ci\game\src\a.rs", "../game/src/a.rs"]
    {
        assert_eq!(read(path).as_deref(), Ok("shown"), "{path}");
    }
    let relative =
        ["../secret", ".env", ".git/config", "out.rs", "up/secret", "env.rs", "git/config", "loop", "src", ""];
    let whole = ["secret", "game/../secret", "game-notes/a.rs", "game/.env", "game/up/secret"].map(absolute);
    for path in relative
        .into_iter()
        .chain(whole.iter().map(String::as_str))
        .chain(["/other/src/a.rs", "/rustc/1/library/game/src/a.rs"])
    {
        assert_eq!(read(path), Err(NoSource::NotAtHand), "{path}");
    }
    assert_eq!([read("large.rs"), read("binary")], [Err(NoSource::TooLarge), Err(NoSource::NotText)]);
}

/// `f` calls itself from line 2, and has `g` inlined at line 3.
fn sampled_function(architecture: &str) -> Loaded {
    record(|ingest| {
        ingest.property("host", &format!("OS: Linux\nArch: {architecture}\n"));
        let bytes = vec![0xe8, 0xfb, 0xff, 0xff, 0xff, 0x48, 0x01, 0xc8, 0xc3];
        ingest.blob(Blob { kind: BlobKind::MachineCode, name: "f".to_owned(), address: 0x1000, bytes });
        let line = |function: &str, line| SourceLine {
            function: function.to_owned(),
            file: "/build/src/a.c".to_owned(),
            line,
        };
        let [call, add] =
            [(0x1004, vec![line("f", 2)]), (0x1005, vec![line("g", 9), line("f", 3)])].map(|(address, lines)| {
                let (id, _) = ingest.code(1, address);
                ingest.describe_code(id, Code { address, image: "a.out".to_owned(), symbol: 0x1000, lines });
                id
            });
        ingest.site(&Site { file: "../src/a.c".to_owned(), ..Site::default() });
        let (track, stack) = (ingest.thread(1, 1), ingest.stack(&[add, call, call]).unwrap());
        (0..5).for_each(|time| ingest.sample(Sample { track, time, stack, blocking: time == 0 }));
    })
}

#[test]
fn a_sample_counts_once_on_each_line_and_instruction_that_it_passes() {
    let Loaded { trace, .. } = sampled_function("x64");
    let costs = Costs::read(&trace, &Roots::default(), Span::new(0, 3), go_on).unwrap();
    let lines =
        costs.lines(trace.catalog(), "../src/a.c").into_iter().map(|(line, it)| (line, it.own_samples, it.samples));
    assert_eq!(lines.collect::<Vec<_>>(), [(2, 0, 3), (3, 0, 3), (9, 3, 3)]);
    let code = code_near(trace.catalog(), &costs, ("/build/src/a.c", 4), None).unwrap();
    let instructions = disassemble(&trace, &Roots::default(), &costs, code).unwrap();
    let shown: Vec<_> = instructions.iter().map(|it| (it.target, it.cost.own_samples, it.cost.samples)).collect();
    assert_eq!(shown, [(Some(0x1000), 0, 3), (None, 3, 3), (None, 0, 0)]);
    assert_eq!((code.address, instructions[1].text.as_str()), (0x1005, "add rax, rcx"));
}

#[test]
fn another_processors_code_is_not_decoded_as_x86() {
    let Loaded { trace, .. } = sampled_function("ARM64");
    let code = trace.catalog().code.iter().next().unwrap().1;
    assert_eq!(disassemble(&trace, &Roots::default(), &Costs::default(), code).err(), Some(NoCode::OtherProcessor));
}
