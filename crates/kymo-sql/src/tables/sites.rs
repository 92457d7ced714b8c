//! The `sites` table.

use kymo_model::SiteId;
use kymo_store::summary::Sums;

use super::{Column, SITES, Table};

type Row = (SiteId, Sums);

fn of_complete(name: &'static str, description: &'static str, get: fn(&Sums) -> u64) -> Column<Vec<Row>> {
    Column::int(name, description, move |(_, sums): &Row, _| (sums.count > 0).then(|| get(sums)))
}

#[rustfmt::skip]
pub fn table() -> Table {
    type C = Column<Vec<Row>>;
    let description = "One row a place in the source that has zones, with sums over all of them.";
    Table::listed(SITES, description, |trace| kymo_analysis::site_sums(trace), vec![
        C::name("name", "Its name.", |&(id, _), catalog| Some(&catalog.sites[id].name)),
        C::name("function", "The function that holds it, if that is known.",
            |&(id, _), catalog| Some(&*catalog.sites[id].function).filter(|text| !text.is_empty())),
        C::name("file", "Its source file, if that is known.",
            |&(id, _), catalog| Some(&*catalog.sites[id].file).filter(|text| !text.is_empty())),
        C::int("line", "Its line, if that is known.",
            |&(id, _), catalog| Some(catalog.sites[id].line).filter(|&line| line > 0)),
        C::int("count", "How many of its zones are complete.", |(_, sums), _| sums.count),
        C::int("incomplete", "How many are unfinished or partial.", |(_, sums), _| sums.incomplete),
        of_complete("total_ns", "The sum of the complete ones' lengths; NULL if there are none.", |sums| sums.total_ns),
        of_complete("self_ns", "The same, less their children's.", |sums| sums.self_ns),
        of_complete("min_ns", "The shortest.", |sums| sums.min_ns),
        of_complete("max_ns", "The longest.", |sums| sums.max_ns),
    ])
}
