//! `frame_at`: the frame that a time falls in.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use datafusion::arrow::array::{AsArray, Int64Array};
use datafusion::arrow::datatypes::{DataType, Int64Type};
use datafusion::common::plan_err;
use datafusion::error::Result;
use datafusion::logical_expr::{ColumnarValue, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature, Volatility};
use kymo_model::{Frame, FrameSet, FrameSetId, Span, Time};
use kymo_store::{Entry, Selection, Table, Trace};

use crate::input::Inputs;

#[derive(Debug)]
struct FrameAt {
    inputs: Inputs,
    signature: Signature,
}

pub fn new(inputs: &Inputs) -> ScalarUDF {
    FrameAt { inputs: Arc::clone(inputs), signature: Signature::user_defined(Volatility::Immutable) }.into()
}

// A query has only one of these.
impl PartialEq for FrameAt {
    fn eq(&self, _: &FrameAt) -> bool {
        true
    }
}

impl Eq for FrameAt {}

impl Hash for FrameAt {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

/// Sets `numbers[row]` for each time and row that a frame holds, reading only the pages of such frames.
/// The times must be sorted.
fn look_up(trace: &Trace, set: FrameSetId, times: &[(Time, usize)], numbers: &mut [Option<i64>]) {
    let from = |start: Time| &times[times.partition_point(|&(time, _)| time < start)..];
    let is_needed = |entry: &Entry| from(entry.span().start).first().is_some_and(|&(time, _)| time <= entry.span().end);
    let selection = Selection { span: Span::ALL, keys: [set].into_iter().collect() };
    let mut frames = Vec::<Frame>::new();
    for page in trace.walk(trace.roots(Table::FRAMES), &selection, |node| !is_needed(node)).filter(is_needed) {
        trace.read_page(&page, &mut frames);
        let mut rest = from(page.span().start).iter().peekable();
        for frame in frames.iter().filter(|frame| frame.set == set) {
            while let Some(&(time, row)) = rest.next_if(|&&(time, _)| time < frame.end) {
                if time >= frame.start {
                    numbers[row].get_or_insert(frame.number as i64);
                }
            }
        }
    }
}

fn has_trace(arguments: &[DataType]) -> bool {
    arguments.first().is_some_and(DataType::is_string)
}

impl ScalarUDFImpl for FrameAt {
    fn name(&self) -> &str {
        "frame_at"
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn coerce_types(&self, given: &[DataType]) -> Result<Vec<DataType>> {
        let time = usize::from(has_trace(given));
        Ok((0..given.len()).map(|place| if place == time { DataType::Int64 } else { DataType::Utf8View }).collect())
    }

    /// Mistakes are told here, as the engine buries an error of `coerce_types` in words of its own.
    fn return_type(&self, given: &[DataType]) -> Result<DataType> {
        match given.len() - usize::from(has_trace(given)) {
            1 | 2 if has_trace(given) || self.inputs.len() == 1 => Ok(DataType::Int64),
            1 | 2 => plan_err!("with several files, frame_at needs the trace first: frame_at(trace, time_ns)"),
            _ => plan_err!("frame_at is called as frame_at([trace,] time_ns [, set])"),
        }
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        let arrays = ColumnarValue::values_to_arrays(&call.args)?;
        let traces = arrays[0].as_string_view_opt();
        let rest = &arrays[usize::from(traces.is_some())..];
        let (times, sets) = (rest[0].as_primitive::<Int64Type>(), rest.get(1).map(|sets| sets.as_string_view()));
        let given = |row: usize| arrays.iter().all(|array| array.is_valid(row));
        let series = |&row: &usize| (traces.map(|traces| traces.value(row)), sets.map(|sets| sets.value(row)));
        let mut rows: Vec<usize> = (0..times.len()).filter(|&row| given(row)).collect();
        rows.sort_by_key(series);
        let mut numbers = vec![None; times.len()];
        for rows in rows.chunk_by(|a, b| series(a) == series(b)) {
            let (trace, set) = series(&rows[0]);
            if let Some(input) = self.inputs.iter().find(|input| trace.is_none_or(|trace| trace == input.name)) {
                let mut times: Vec<_> = rows.iter().map(|&row| (times.value(row), row)).collect();
                times.sort_unstable();
                let sets = input.trace.catalog().frame_sets.iter();
                for (set, _) in sets.filter(|(_, it)| it.name == set.unwrap_or(FrameSet::DEFAULT)) {
                    look_up(&input.trace, set, &times, &mut numbers);
                }
            }
        }
        Ok(ColumnarValue::Array(Arc::new(Int64Array::from(numbers))))
    }
}
