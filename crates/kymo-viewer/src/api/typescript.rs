//! Keeps the app's copies of the API's types equal to the ones here.

use std::collections::BTreeMap;
use std::{env, fs};

use ts_rs::{Config, TS, TypeVisitor};

use super::{arrows, frames, inspect, notes, picture, search, sql_types, stack, status, time, tracks};

const UPDATE: &str = "KYMO_UPDATE_TYPES=1 cargo test -p kymo-viewer --lib";

/// The declarations of the types that were added and of those that they mention, by name.
pub(super) struct Declarations(Config, BTreeMap<String, String>);

impl TypeVisitor for Declarations {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        let is_declared = T::output_path().is_some();
        if is_declared && !self.1.contains_key(&T::ident(&self.0)) {
            self.1.insert(T::ident(&self.0), format!("{}export {}\n", T::docs().unwrap_or_default(), T::decl(&self.0)));
            T::visit_dependencies(self);
        }
    }
}

impl Declarations {
    /// Those that every part of the API may mention.
    fn common() -> Declarations {
        // Times are strings. Counts and durations would have to pass 2^53 (104 days) to be rounded.
        let mut types = Declarations(Config::new().with_large_int("number"), BTreeMap::new());
        types.add::<time::TimeSpan>();
        types.add::<stack::StackLine>();
        types.add::<inspect::SiteInfo>();
        types.add::<inspect::ZoneState>();
        types
    }

    pub(super) fn add<T: TS + 'static>(&mut self) {
        self.visit::<T>();
    }

    fn check(self, folder: &str, imports: &str) {
        let path = format!("{}/web/src/{folder}/types.ts", env!("CARGO_MANIFEST_DIR"));
        let body = self.1.into_values().collect::<Vec<_>>().join("\n").replace(" \n", "\n");
        let expected = format!("// Generated from the server's types by `{UPDATE}`.\n\n{imports}{body}");
        if env::var_os("KYMO_UPDATE_TYPES").is_some() {
            fs::write(&path, &expected).unwrap();
        }
        let committed = fs::read_to_string(&path).unwrap().replace("\r\n", "\n");
        assert!(committed == expected, "{path} is stale: run `{UPDATE}`");
    }
}

/// Checks `web/src/FOLDER/types.ts`, which has the types that `add` adds and imports the common ones.
pub(super) fn check_panels(folder: &str, add: impl FnOnce(&mut Declarations)) {
    let mut types = Declarations::common();
    let common: Vec<String> = types.1.keys().cloned().collect();
    add(&mut types);
    types.1.retain(|name, _| !common.contains(name));
    types.check(folder, &format!("import type {{ {} }} from \"../api/types\";\n\n", common.join(", ")));
}

#[test]
fn the_apps_types_are_up_to_date() {
    let mut types = Declarations::common();
    types.add::<status::Status>();
    types.add::<tracks::TrackInfo>();
    types.add::<picture::PictureRequest>();
    types.add::<picture::PictureHeader>();
    types.add::<inspect::ItemRequest>();
    types.add::<inspect::Item>();
    types.add::<inspect::MessagesRequest>();
    types.add::<inspect::MessageInfo>();
    types.add::<inspect::ImageRequest>();
    types.add::<inspect::PlaceRequest>();
    types.add::<inspect::ZonePlace>();
    types.add::<arrows::ArrowsRequest>();
    types.add::<arrows::ArrowInfo>();
    types.add::<search::SearchRequest>();
    types.add::<search::SearchReply>();
    types.add::<search::StepRequest>();
    types.add::<frames::FrameTimesRequest>();
    types.add::<frames::FrameTimes>();
    types.add::<frames::NearFrameRequest>();
    types.add::<frames::NearFrame>();
    types.add::<notes::UserNotes>();
    types.add::<notes::NoteChange>();
    types.add::<sql_types::SqlReference>();
    types.add::<sql_types::SqlRequest>();
    types.add::<sql_types::SqlReply>();
    types.check("api", "");
}
