//! The options of `record` and `demo` for what the kernel tells.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::value_parser;
use kymo_capture::perf::{Counter, Scope, Settings};

#[derive(Clone, Copy, clap::ValueEnum)]
enum Scheduling {
    Machine,
    Program,
    None,
}

#[derive(clap::Args)]
#[group(id = "kernel")]
pub struct Options {
    /// Take no context switches, samples or counters from the kernel
    #[arg(long, conflicts_with_all = ["scheduling", "sample_rate", "blocking_rate", "stack_kb", "counters"])]
    no_kernel: bool,
    /// Whose context switches to take, where that is permitted
    #[arg(long, value_enum, value_name = "WHOSE", default_value = "machine")]
    scheduling: Scheduling,
    /// Stack samples for each second that a thread runs; 0 for none
    #[arg(long, value_name = "HZ", default_value_t = Settings::default().sample_rate)]
    #[arg(value_parser = value_parser!(u32).range(..=20_000))]
    sample_rate: u32,
    /// The most stacks a second to take of threads as they block; 0 for none
    #[arg(long, value_name = "HZ", default_value_t = Settings::default().blocking_rate)]
    blocking_rate: u32,
    /// How much of a thread's stack each sample copies [default: 32, or less where the kernel's buffers are small]
    #[arg(long, value_name = "KIB", value_parser = value_parser!(u16).range(1..=63))]
    stack_kb: Option<u16>,
    /// The counters to sample, with commas between [default: the processor's four, unless --sample-rate is 0]
    #[arg(long, value_name = "NAMES", value_delimiter = ',', value_parser = counter())]
    counters: Option<Vec<Option<&'static Counter>>>,
}

fn counter() -> impl TypedValueParser<Value = Option<&'static Counter>> {
    let names = Counter::ALL.iter().map(|counter| counter.name).chain(["none"]);
    PossibleValuesParser::new(names).map(|name| Counter::ALL.iter().find(|counter| counter.name == name))
}

impl Options {
    pub fn settings(&self) -> Settings {
        if self.no_kernel {
            return Settings::OFF;
        }
        let is_wanted = |counter: &&'static Counter| match &self.counters {
            Some(named) => named.contains(&Some(*counter)),
            None => counter.is_hardware && self.sample_rate > 0,
        };
        Settings {
            scheduling: match self.scheduling {
                Scheduling::Machine => Some(Scope::Machine),
                Scheduling::Program => Some(Scope::Program),
                Scheduling::None => None,
            },
            sample_rate: self.sample_rate,
            blocking_rate: self.blocking_rate,
            stack_bytes: self.stack_kb.map(|kib| kib * 1024),
            counters: Counter::ALL.iter().filter(is_wanted).collect(),
        }
    }
}
