//! Plots: the program's, and those that Tracy makes of the machine's load and power.

use kymo_model::{PlotStyle, Sink};

use super::body::{Body, Step};
use super::strings::{Strings, Text};
use crate::tracy::meaning::{chosen_colour, cpu_load_plot, plot_unit, power_plot};

const CPU_LOAD: u8 = 2;
const POWER: u8 = 3;

pub(super) fn read(body: &mut Body, pid: u64, strings: &mut Strings, sink: &mut impl Sink) -> Step<()> {
    for _ in 0..body.entries("plots")? {
        // Kind, style and name; then the least value, the greatest and their sum.
        let mut head = body.record::<40>()?;
        let (kind, unit, stepped, hollow) = (head.u8(), plot_unit(head.u8()), head.u8() != 0, head.u8() == 0);
        // Unlike the file's other colours, this has red in its high byte.
        let (colour, name) = (chosen_colour(head.u32()), Text::Literal(head.u64()));
        let plot = match kind {
            CPU_LOAD => cpu_load_plot(pid, sink),
            POWER => power_plot(pid, &strings.string(name), sink),
            _ => {
                let plot = sink.plot(pid, &strings.string(name));
                sink.style_plot(plot, PlotStyle { unit, stepped, hollow, colour });
                plot
            }
        };
        let mut clock = 0;
        for _ in 0..body.events("points of a plot")? {
            let mut point = body.record::<16>()?;
            sink.plot_point(plot, point.advance(&mut clock), point.f64());
        }
    }
    Ok(())
}
