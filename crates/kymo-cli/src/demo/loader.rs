//! The pretend game's asset loader. It leaks one asset in three.

use std::sync::mpsc::Receiver;

use kymo::{Flow, Mutex, Pool, Stacks};

use super::time::Dice;

pub const ASSETS: [(&str, u64); 5] = [
    ("textures/harbour_albedo.png", 3_592_405),
    ("meshes/lighthouse.glb", 1_310_720),
    ("audio/gulls.ogg", 412_160),
    ("textures/cliff_normal.png", 2_796_202),
    ("meshes/trawler.glb", 3_145_728),
];

/// How many assets have been loaded.
pub static LOADED: Mutex<usize> = Mutex::named("assets", 0);
static MEMORY: Pool = Pool::new("assets").with_stacks(Stacks::All);

pub struct Request {
    pub asset: usize,
    /// Whether to decode it while holding the lock that every frame needs.
    pub is_careless: bool,
    pub flow: Flow,
}

pub fn run(requests: Receiver<Request>, dice: &mut Dice) {
    for request in requests {
        kymo::frame_begin!("asset load");
        load(&request, dice);
        kymo::frame_end!("asset load");
    }
}

fn load(request: &Request, dice: &mut Dice) {
    let (path, bytes) = ASSETS[request.asset];
    kymo::zone!("load asset", path = path, bytes = bytes);
    request.flow.end();
    let mut step = |name: &str, micros_per_mib: u64| {
        kymo::zone!(name);
        dice.work((bytes * micros_per_mib) >> 20);
    };
    step("read file", 2_000);
    let held = request.is_careless.then(|| LOADED.lock());
    step("decode", 11_000);
    drop(held);
    step("upload", 3_000);
    let Ok(mut loaded) = LOADED.lock() else { return };
    *loaded += 1;
    MEMORY.allocated(*loaded << 24, bytes as usize);
    if *loaded % 3 != 1 {
        MEMORY.freeing((*loaded - 1) << 24);
    }
    kymo::message!("loaded {path}");
}
