//! Keeps the app's copy of the API's types equal to the ones here.

use std::collections::BTreeMap;
use std::{env, fs};

use ts_rs::{Config, TS, TypeVisitor};

use super::{inspect, machine, parameters, picture, sql_types, stats, status, tracks};

const PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/web/src/api/types.ts");
const UPDATE: &str = "KYMO_UPDATE_TYPES=1 cargo test -p kymo-viewer --lib";

/// The declarations of the types that were visited and of those that they mention, by name.
struct Declarations(Config, BTreeMap<String, String>);

impl TypeVisitor for Declarations {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        let is_declared = T::output_path().is_some();
        if is_declared && !self.1.contains_key(&T::ident(&self.0)) {
            self.1.insert(T::ident(&self.0), format!("{}export {}\n", T::docs().unwrap_or_default(), T::decl(&self.0)));
            T::visit_dependencies(self);
        }
    }
}

#[test]
fn the_apps_types_are_up_to_date() {
    // Times are strings. Counts and durations would have to pass 2^53 (104 days) to be rounded.
    let mut declarations = Declarations(Config::new().with_large_int("number"), BTreeMap::new());
    declarations.visit::<status::Status>();
    declarations.visit::<tracks::TrackInfo>();
    declarations.visit::<picture::PictureRequest>();
    declarations.visit::<picture::PictureHeader>();
    declarations.visit::<inspect::ItemRequest>();
    declarations.visit::<inspect::Item>();
    declarations.visit::<inspect::MessagesRequest>();
    declarations.visit::<inspect::MessageInfo>();
    declarations.visit::<stats::StatsRequest>();
    declarations.visit::<stats::StatsPage>();
    declarations.visit::<inspect::ImageRequest>();
    declarations.visit::<inspect::PlaceRequest>();
    declarations.visit::<inspect::ZonePlace>();
    declarations.visit::<machine::EmbeddedCode>();
    declarations.visit::<parameters::ParameterChange>();
    declarations.visit::<sql_types::SqlReference>();
    declarations.visit::<sql_types::SqlRequest>();
    declarations.visit::<sql_types::SqlReply>();

    let body = declarations.1.into_values().collect::<Vec<_>>().join("\n").replace(" \n", "\n");
    let expected = format!("// Generated from the server's types by `{UPDATE}`.\n\n{body}");
    if env::var_os("KYMO_UPDATE_TYPES").is_some() {
        fs::write(PATH, &expected).unwrap();
    }
    let committed = fs::read_to_string(PATH).unwrap().replace("\r\n", "\n");
    assert!(committed == expected, "{PATH} is stale: run `{UPDATE}`");
}
