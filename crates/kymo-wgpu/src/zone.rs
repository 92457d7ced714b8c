use std::ops::{Deref, DerefMut};

use kymo::raw::Site;
use wgpu::{CommandEncoder, ComputePass, ComputePassDescriptor, Features, QuerySet, RenderPass, RenderPassDescriptor};

use crate::Profiler;
use crate::batch::Pair;

/// An encoder or a pass.
pub trait Commands {
    #[doc(hidden)]
    const NEEDS: Features;
    #[doc(hidden)]
    fn stamp(&mut self, set: &QuerySet, index: u32);
    #[doc(hidden)]
    fn when_done(&self, callback: impl FnOnce() + Send + 'static);
}

macro_rules! commands {
    ($($type:ty: $feature:ident,)+) => {$(
        impl Commands for $type {
            const NEEDS: Features = Features::$feature;

            fn stamp(&mut self, set: &QuerySet, index: u32) {
                self.write_timestamp(set, index);
            }

            fn when_done(&self, callback: impl FnOnce() + Send + 'static) {
                self.on_submitted_work_done(callback);
            }
        }
    )+};
}

commands! {
    CommandEncoder: TIMESTAMP_QUERY_INSIDE_ENCODERS,
    ComputePass<'_>: TIMESTAMP_QUERY_INSIDE_PASSES,
    RenderPass<'_>: TIMESTAMP_QUERY_INSIDE_PASSES,
}

/// An outermost zone, and those inside it.
#[derive(Clone, Copy)]
pub(crate) struct List<'a> {
    pub profiler: &'a Profiler,
    pub number: u32,
}

/// wgpu has the same types for each kind of pass, and no trait for them.
macro_rules! pass {
    ($name:ident, $begin:ident, $pass:ident, $descriptor:ident, $writes:ident) => {
        impl<'a> List<'a> {
            pub fn $name(
                self,
                site: &Site,
                encoder: &'a mut CommandEncoder,
                descriptor: &$descriptor<'_>,
            ) -> Zone<'a, $pass<'a>> {
                let needs = descriptor.timestamp_writes.is_none().then_some(Features::TIMESTAMP_QUERY);
                let pair = self.profiler.begin(site, self.number, needs);
                let writes = pair.as_ref().map(|pair| wgpu::$writes {
                    query_set: &pair.set,
                    beginning_of_pass_write_index: Some(pair.index),
                    end_of_pass_write_index: Some(pair.index + 1),
                });
                let timestamp_writes = writes.or_else(|| descriptor.timestamp_writes.clone());
                let pass = encoder.$begin(&$descriptor { timestamp_writes, ..descriptor.clone() });
                Zone { list: self, held: Held::Pass(pass), pair }
            }
        }

        impl Zone<'_, CommandEncoder> {
            /// Begins a pass that is a zone inside this one, unless its descriptor asks for timestamps of its own.
            pub fn $name(&mut self, site: &Site, descriptor: &$descriptor<'_>) -> Zone<'_, $pass<'_>> {
                self.list.$name(site, self, descriptor)
            }
        }
    };
}

pass!(compute_pass, begin_compute_pass, ComputePass, ComputePassDescriptor, ComputePassTimestampWrites);
pass!(render_pass, begin_render_pass, RenderPass, RenderPassDescriptor, RenderPassTimestampWrites);

impl<'a> List<'a> {
    pub fn zone<C: Commands>(self, site: &Site, commands: &'a mut C) -> Zone<'a, C> {
        let pair = self.profiler.begin(site, self.number, Some(C::NEEDS));
        if let Some(pair) = &pair {
            commands.stamp(&pair.set, pair.index);
        }
        Zone { list: self, held: Held::Stretch(commands), pair }
    }
}

enum Held<'a, C> {
    /// The zone is some of its commands.
    Stretch(&'a mut C),
    /// The zone is all of it.
    Pass(C),
}

/// An open GPU zone, which ends when this is dropped. It stands in for its encoder or pass.
#[must_use = "the zone ends when this is dropped"]
pub struct Zone<'a, C: Commands> {
    list: List<'a>,
    held: Held<'a, C>,
    pair: Option<Pair>,
}

impl<C: Commands> Zone<'_, C> {
    /// Begins a zone inside this one.
    pub fn zone(&mut self, site: &Site) -> Zone<'_, C> {
        self.list.zone(site, &mut **self)
    }
}

impl<C: Commands> Deref for Zone<'_, C> {
    type Target = C;

    fn deref(&self) -> &C {
        match &self.held {
            Held::Stretch(commands) => commands,
            Held::Pass(pass) => pass,
        }
    }
}

impl<C: Commands> DerefMut for Zone<'_, C> {
    fn deref_mut(&mut self) -> &mut C {
        match &mut self.held {
            Held::Stretch(commands) => commands,
            Held::Pass(pass) => pass,
        }
    }
}

impl<C: Commands> Drop for Zone<'_, C> {
    fn drop(&mut self) {
        let Some(pair) = self.pair.take() else { return };
        if let Held::Stretch(commands) = &mut self.held {
            commands.stamp(&pair.set, pair.index + 1);
        }
        self.list.profiler.track.end(self.list.number, pair.number + 1);
        self.when_done(|| pair.mark_done());
    }
}
