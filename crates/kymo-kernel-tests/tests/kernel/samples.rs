use kymo_capture::perf::Part;

use crate::harness::as_each_user;

#[test]
fn a_program_with_no_instrumentation_gets_whole_stacks_in_proportion() {
    as_each_user(|bench| {
        let recorded = bench.record(&["hot", "60"]);
        let [all, hottest, warm, cool] = ["hot", "hottest", "warm", "cool"].map(|it| recorded.samples_in(it, false));
        assert!(hottest.len() > warm.len() && warm.len() > cool.len() && !cool.is_empty());
        let expected = recorded.figure("cpu_ns") as usize / 1_000_000;
        assert!((expected / 2..expected * 2).contains(&all.len()), "{} in {expected} ms", all.len());
        for sample in hottest {
            let functions = recorded.loaded.functions(sample.stack);
            let from_hottest: Vec<_> = functions.iter().skip_while(|name| !name.ends_with("::hottest")).collect();
            assert!(from_hottest[1].ends_with("::hot") && functions.ends_with(&["_start"]), "{functions:?}");
        }
        let catalog = recorded.loaded.catalog();
        let mut inlined = catalog.code.iter().map(|(_, code)| &code.lines).filter(|lines| lines.len() == 2);
        assert!(inlined.any(|lines| lines[0].function == "churn (src/linux.rs)"
            && lines[0].file.ends_with("linux.rs")
            && lines[1].line > 0));
        assert!(recorded.loaded.zones.is_empty());
    });
}

#[test]
fn threads_and_children_have_their_names_and_their_samples() {
    as_each_user(|bench| {
        // With so little memory to lock, an ordinary user's buffers have to shrink.
        let recorded = bench.record_under(&["sh", "-c", "ulimit -l 1024; exec \"$@\"", "sh"], &["family"]);
        let (zones, samples) = (recorded.loaded.zones_named("brief"), recorded.samples_in("spin", false));
        assert_eq!((zones.len(), recorded.tracks("brief").len()), (20, 20));
        let child = recorded.tracks("grandchild")[0];
        for sample in samples.iter().filter(|sample| sample.track != child.0) {
            let zone = zones.iter().find(|zone| zone.id.track == sample.track).unwrap();
            assert!((zone.start..=zone.end).contains(&sample.time));
        }
        assert!(samples.len() > 20 && samples.iter().any(|sample| sample.track == child.0));
        assert!(child.1.pid != recorded.tracks("after")[0].1.pid && recorded.tracks("before").is_empty());
        assert!(!recorded.loaded.hardware_samples.is_empty());
    });
}

#[test]
fn a_stack_is_taken_at_each_sleep_but_not_at_each_of_very_many() {
    as_each_user(|bench| {
        let recorded = bench.record(&["sleeps", "4"]);
        if !recorded.has(Part::BlockingStacks) {
            return assert!(recorded.loaded.samples.iter().all(|sample| !sample.blocking));
        }
        let stacks: Vec<_> =
            recorded.samples_in("nap", true).iter().map(|it| recorded.loaded.functions(it.stack)).collect();
        assert!(stacks.len() >= 4);
        if std::fs::read_to_string("/proc/kallsyms").is_ok_and(|list| list.lines().any(|it| it.starts_with("ffff"))) {
            assert!(stacks.iter().any(|stack| stack.contains(&"hrtimer_nanosleep")), "{stacks:?}");
        }
        std::fs::remove_file(&bench.scratch.path).unwrap();
        let recorded = bench.record(&["ping-pong", "5000"]);
        let taken = recorded.loaded.samples.iter().filter(|sample| sample.blocking).count() as u64;
        assert!((1..1000 + recorded.figure("wall_ns") / 1_000_000).contains(&taken), "{taken}");
    });
}
