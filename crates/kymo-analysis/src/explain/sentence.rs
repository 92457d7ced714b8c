use kymo_model::Time;

/// A piece of a [`Sentence`]. Each front end spells names and times in its own way.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Word {
    /// kymo's own words.
    Text(String),
    /// A name from the trace, which must stay text.
    Name(String),
    /// A length of time, in nanoseconds.
    Duration(u64),
    /// A moment.
    Time(Time),
}

impl Word {
    pub(super) fn name(name: &str) -> Word {
        Word::Name(name.to_owned())
    }
}

/// Some words, to be joined as they are.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Sentence(pub Vec<Word>);

impl From<Word> for Sentence {
    fn from(word: Word) -> Sentence {
        Sentence(vec![word])
    }
}

impl From<String> for Sentence {
    fn from(text: String) -> Sentence {
        Word::Text(text).into()
    }
}

impl From<&'static str> for Sentence {
    fn from(text: &'static str) -> Sentence {
        text.to_owned().into()
    }
}

impl From<u64> for Sentence {
    fn from(duration: u64) -> Sentence {
        Word::Duration(duration).into()
    }
}

impl From<Option<Sentence>> for Sentence {
    fn from(sentence: Option<Sentence>) -> Sentence {
        sentence.unwrap_or_default()
    }
}

/// Joins text, durations, words and sentences.
macro_rules! say {
    ($($part:expr),* $(,)?) => {
        Sentence([$(Sentence::from($part).0),*].concat())
    };
}
pub(super) use say;
