//! A headless Bevy app, with a zone for each system.
//!
//!     kymo record -o bevy.kymo -- cargo run -p kymo-example-bevy

use bevy_app::{App, AppExit, Last, ScheduleRunnerPlugin, Startup, TaskPoolPlugin, Update};
use bevy_ecs::prelude::*;
use bevy_log::{LogPlugin, info};

#[derive(Component)]
struct Height(f32);

#[derive(Component)]
struct Age(u32);

fn spawn(mut commands: Commands) {
    commands.spawn_batch((0..5000).map(|index| (Height(index as f32), Age(0))));
    info!(bodies = 5000, "spawned");
}

fn fall(mut heights: Query<&mut Height>) {
    heights.iter_mut().for_each(|mut height| height.0 *= 0.99);
}

fn grow_old(mut ages: Query<&mut Age>, mut exit: MessageWriter<AppExit>) {
    ages.iter_mut().for_each(|mut age| age.0 += 1);
    if ages.iter().all(|age| age.0 == 100) {
        exit.write(AppExit::Success);
    }
}

fn mark_frame() {
    kymo::frame!();
}

fn main() -> AppExit {
    let log = LogPlugin { custom_layer: |_| Some(Box::new(kymo_tracing::Layer::new())), ..Default::default() };
    App::new()
        .add_plugins((log, TaskPoolPlugin::default(), ScheduleRunnerPlugin::default()))
        .add_systems(Startup, spawn)
        .add_systems(Update, (fall, grow_old))
        .add_systems(Last, mark_frame)
        .run()
}
