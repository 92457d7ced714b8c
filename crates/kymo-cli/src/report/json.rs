//! JSON that nests, for the answers that are not one table. Its values are spelled as those of a report are.

use std::io::{self, Write};

use super::Datum;

pub enum Json<'a> {
    Datum(Datum<'a>),
    List(Vec<Json<'a>>),
    Object(Vec<(String, Json<'a>)>),
}

impl<'a> Json<'a> {
    pub fn list(items: impl IntoIterator<Item = impl Into<Json<'a>>>) -> Json<'a> {
        Json::List(items.into_iter().map(Into::into).collect())
    }

    /// Plain facts first, and then lists.
    pub fn object(
        facts: impl IntoIterator<Item = (impl Into<String>, Datum<'a>)>,
        lists: impl IntoIterator<Item = (&'static str, Json<'a>)>,
    ) -> Json<'a> {
        let facts = facts.into_iter().map(|(name, datum)| (name.into(), datum.into()));
        Json::Object(facts.chain(lists.into_iter().map(|(name, list)| (name.into(), list))).collect())
    }

    pub fn print(&self) -> io::Result<()> {
        let mut text = String::new();
        self.spell(0, &mut text);
        writeln!(io::stdout(), "{text}")
    }

    /// Each object in a list starts a line, and so does each part of the whole.
    fn spell(&self, depth: usize, out: &mut String) {
        let (brackets, parts): (_, Vec<_>) = match self {
            Json::Datum(datum) => return datum.for_json(out),
            Json::List(items) => (['[', ']'], items.iter().map(|item| (None, item)).collect()),
            Json::Object(members) => (['{', '}'], members.iter().map(|(name, it)| (Some(name), it)).collect()),
        };
        out.push(brackets[0]);
        for (place, (name, part)) in parts.into_iter().enumerate() {
            out.extend((place > 0).then_some(','));
            if depth == 0 || matches!(part, Json::Object(_)) {
                out.push_str(if depth == 0 { "\n" } else { "\n " });
            }
            if let Some(name) = name {
                Datum::from(name).for_json(out);
                out.push(':');
            }
            part.spell(depth + 1, out);
        }
        out.extend((depth == 0).then_some('\n'));
        out.push(brackets[1]);
    }
}

impl<'a> From<Datum<'a>> for Json<'a> {
    fn from(datum: Datum<'a>) -> Json<'a> {
        Json::Datum(datum)
    }
}
