//! Works out from a query's filters which rows of a trace it can want. The engine still applies every filter, so
//! whatever is not understood here costs only time.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, AsArray, RecordBatch};
use datafusion::catalog::Session;
use datafusion::common::{DFSchema, ScalarValue};
use datafusion::logical_expr::{BinaryExpr, Expr, Operator};
use kymo_analysis::family::{self, Member, Stretch};
use kymo_model::{Span, ZoneId};
use kymo_store::KeySet;

use super::Wanted;
use crate::input::Input;
use crate::tables::{self, Heading, Owner, Role, Table};

/// Looking up more zones than this one by one may take longer than reading them all.
const MOST_LOOKUPS: usize = 1000;
const UNBOUNDED: (i64, i64) = (i64::MIN, i64::MAX);

pub struct Pushdown<'a> {
    pub table: &'a Table,
    pub filters: &'a [Expr],
    pub session: &'a dyn Session,
}

/// The least and the greatest integer that may compare as equal to a literal.
fn literal(expr: &Expr) -> Option<(i64, i64)> {
    match *expr.as_literal()? {
        ScalarValue::Int64(Some(value)) => Some((value, value)),
        ScalarValue::Float64(Some(value)) if value.is_finite() => {
            Some((value.next_down() as i64, value.next_up() as i64))
        }
        _ => None,
    }
}

/// A comparison with a literal, as `(subject, least, greatest)`.
fn comparison(BinaryExpr { left, op, right }: &BinaryExpr) -> Option<(&Expr, i64, i64)> {
    let (subject, op, (least, greatest)) = match literal(right) {
        Some(value) => (left, *op, value),
        None => (right, op.swap()?, literal(left)?),
    };
    let subject = match &**subject {
        Expr::Cast(cast) if *cast.field.data_type() == tables::SqlType::Double.arrow() => &cast.expr,
        _ => subject,
    };
    match op {
        Operator::Eq => Some((subject, least, greatest)),
        Operator::Gt | Operator::GtEq => Some((subject, least, i64::MAX)),
        Operator::Lt | Operator::LtEq => Some((subject, i64::MIN, greatest)),
        _ => None,
    }
}

fn both(a: (i64, i64), b: (i64, i64)) -> (i64, i64) {
    (a.0.max(b.0), a.1.min(b.1))
}

/// If a filter holds, some subject is at least the first bound, and some subject at most the second.
fn bounds(filter: &Expr, is_subject: &impl Fn(&Expr) -> bool) -> (i64, i64) {
    let Expr::BinaryExpr(binary) = filter else { return UNBOUNDED };
    let (left, right) = (bounds(&binary.left, is_subject), bounds(&binary.right, is_subject));
    match (binary.op, comparison(binary)) {
        (Operator::And, _) => both(left, right),
        (Operator::Or, _) => (left.0.min(right.0), left.1.max(right.1)),
        (_, Some((subject, least, greatest))) if is_subject(subject) => (least, greatest),
        _ => UNBOUNDED,
    }
}

/// The only values that the subject can have, if a filter lists them.
fn listed(filter: &Expr, is_subject: &impl Fn(&Expr) -> bool) -> Option<Vec<i64>> {
    let exact = |(least, greatest)| (least == greatest).then_some(least);
    match filter {
        Expr::InList(list) if !list.negated && is_subject(&list.expr) => {
            list.list.iter().map(|value| exact(literal(value)?)).collect()
        }
        Expr::BinaryExpr(BinaryExpr { left, op: Operator::Or, right }) => {
            Some([listed(left, is_subject)?, listed(right, is_subject)?].concat())
        }
        _ => Some(vec![exact(bounds(filter, is_subject))?]),
    }
}

impl Pushdown<'_> {
    /// None if no row of this trace is wanted.
    pub fn wanted(&self, input: &Input) -> Option<Wanted> {
        if self.accepted(input, None).is_some_and(|accepted| !accepted[0]) {
            return None;
        }
        let mut wanted = Wanted::during(Span::ALL);
        (wanted.ends_from, wanted.starts_by) = self.bounds(|expr| self.is_time(expr));
        wanted.least_length = self.bounds(|expr| matches!(self.role(expr), Some(Role::Length))).0;
        wanted.sites = self.accepted(input, Some(Owner::Site)).unwrap_or_default();
        if let Some(accepted) = self.accepted(input, Some(Owner::Key)) {
            // A damaged file may use keys that its catalog has lost.
            let known: KeySet = (0..accepted.len() as u32).collect();
            if self.table.stored_in().flat_map(|table| input.trace.roots(table)).all(|root| known.covers(root.keys())) {
                wanted.keys =
                    (0u32..).zip(accepted).filter_map(|(key, is_accepted)| is_accepted.then_some(key)).collect();
            }
        }
        Some(if let Some(zones) = self.listed_zones(input, |role| matches!(role, Role::ZoneId)) {
            wanted.within(zones.iter().map(Stretch::from).collect())
        } else if let Some(parents) = self.listed_zones(input, |role| matches!(role, Role::ParentId)) {
            wanted.within(parents.iter().map(|parent| family::descendants(&input.trace, parent)).collect())
        } else {
            wanted
        })
    }

    fn role(&self, expr: &Expr) -> Option<&Role> {
        Some(&self.table.heading(&expr.try_as_col()?.name)?.role)
    }

    /// Whether it always lies within the row's span: a time, or the start plus the length.
    fn is_time(&self, expr: &Expr) -> bool {
        let is_end = |start: &Expr, length: &Expr| {
            start.try_as_col().is_some_and(|start| start.name == "start_ns")
                && matches!(self.role(length), Some(Role::Length))
        };
        match expr {
            Expr::BinaryExpr(BinaryExpr { left, op: Operator::Plus, right }) => {
                is_end(left, right) || is_end(right, left)
            }
            _ => matches!(self.role(expr), Some(Role::Time)),
        }
    }

    fn bounds(&self, is_subject: impl Fn(&Expr) -> bool) -> (i64, i64) {
        self.filters.iter().map(|filter| bounds(filter, &is_subject)).fold(UNBOUNDED, both)
    }

    fn listed_zones(&self, input: &Input, has_role: fn(&Role) -> bool) -> Option<Vec<Member>> {
        let lists =
            self.filters.iter().filter_map(|filter| listed(filter, &|expr| self.role(expr).is_some_and(has_role)));
        let numbers = lists.min_by_key(Vec::len).filter(|numbers| numbers.len() <= MOST_LOOKUPS)?;
        Some(
            numbers.into_iter().filter_map(|number| family::find(&input.trace, ZoneId::from_number(number)?)).collect(),
        )
    }

    /// Runs the filters that depend only on the trace, or on that and a key or site, on each of those in the catalog.
    /// None if there are no such filters.
    fn accepted(&self, input: &Input, owner: Option<Owner>) -> Option<Vec<bool>> {
        let catalog = input.trace.catalog();
        let lookup =
            |heading: &'_ Heading| matches!(&heading.role, Role::Lookup(lookup) if Some(lookup.owner) == owner);
        let headings = |filter: &Expr| -> Option<Vec<&Heading>> {
            filter.column_refs().iter().map(|column| self.table.heading(&column.name)).collect()
        };
        let applies = |filter: &&Expr| {
            headings(filter).is_some_and(|headings| {
                headings.iter().all(|heading| lookup(heading) || matches!(heading.role, Role::Trace))
                    && headings.iter().any(|heading| lookup(heading) || owner.is_none())
            })
        };
        let filter = self.filters.iter().filter(applies).cloned().reduce(Expr::and)?;
        let headings = headings(&filter)?;
        let counts = headings
            .iter()
            .filter_map(|it| if let Role::Lookup(it) = &it.role { Some((it.count)(catalog)) } else { None });
        let ids: Vec<u32> = (0..counts.max().unwrap_or(1) as u32).collect();
        let array = |heading: &Heading| -> ArrayRef {
            match &heading.role {
                Role::Lookup(lookup) => (lookup.build)(&ids, catalog),
                _ => tables::repeated(&input.name, ids.len()),
            }
        };
        let batch =
            RecordBatch::try_from_iter_with_nullable(headings.iter().map(|it| (it.name, array(it), true))).ok()?;
        // A filter may fail on a name that no row has, such as by a cast. Then only the rows can tell.
        let filter = self
            .session
            .create_physical_expr(filter, &DFSchema::try_from(Arc::clone(batch.schema_ref())).ok()?)
            .ok()?;
        let accepted = filter.evaluate(&batch).ok()?.into_array(ids.len()).ok()?;
        Some(accepted.as_boolean_opt()?.iter().map(|accepted| accepted == Some(true)).collect())
    }
}
