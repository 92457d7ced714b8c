//! A program whose global allocator is recorded: threads free each other's blocks, and print nothing.

use std::alloc::System;
use std::hint::black_box;
use std::sync::mpsc;
use std::thread;

use kymo::{Allocator, Stacks};

#[global_allocator]
static HEAP: Allocator = Allocator::new(System).with_stacks(Stacks::EveryBytes(1 << 20));

#[inline(never)]
fn leak_a_megabyte() {
    black_box(vec![1u8; 1 << 20].leak());
}

fn main() {
    leak_a_megabyte();
    let (sender, blocks) = mpsc::sync_channel(16);
    let produce = move || {
        for _ in 0..5_000 {
            let mut block = Vec::<u8>::with_capacity(1_001);
            block.reserve_exact(2_003);
            let _ = sender.send(block);
        }
    };
    let names = ["producer", "a producer with a long name"];
    let producers = names.map(|name| thread::Builder::new().name(name.into()).spawn(produce.clone()));
    drop(produce);
    blocks.into_iter().for_each(drop);
    assert!(producers.into_iter().flatten().all(|producer| producer.join().is_ok()));
}
