//! Reads the client's answers to queries.

use kymo_model::Sink;

use super::Session;
use crate::tracy::event::{Answer, Fields};

impl Session {
    pub(super) fn handle_answer(&mut self, answer: Answer, mut fields: Fields<'_>, tail: &[u8], sink: &mut impl Sink) {
        match answer {
            Answer::Location => self.sites.describe(fields, &mut self.queries, sink),
            Answer::Text => {
                self.queries.learn_text(fields.u64(), tail);
                self.sites.define_known(&self.queries, sink);
                self.named.release_known(&self.queries, sink);
            }
            Answer::ThreadName => {
                self.queries.name_answered();
                self.tracks.name_thread(fields.u32(), tail, sink);
            }
            Answer::Code => self.stacks.begin_answer(fields, &self.payload, &mut self.queries),
            Answer::CodeLine => {
                if let Some((id, code, length)) =
                    self.stacks.continue_answer(fields, &self.payload, &self.second_payload)
                {
                    self.queries.symbol_answered();
                    if let Some(embedded) = &mut self.embedded {
                        embedded.want_code(&code, length, &mut self.queries);
                    }
                    sink.describe_code(id, code);
                }
            }
            Answer::ThreadProcess => self.scheduling.learn_process(fields.u64() as u32, fields.u64(), sink),
            Answer::ExternalThreadName => self.scheduling.learn_thread_name(fields.u32(), tail, sink),
            Answer::ExternalProcessName => {
                self.queries.symbol_answered();
                self.scheduling.learn_process_name(fields.u32(), tail, sink);
            }
            Answer::Blob(kind) => {
                self.queries.symbol_answered();
                if let Some(embedded) = &mut self.embedded {
                    embedded.store(kind, fields.u64(), tail, sink);
                }
            }
            Answer::Empty => self.queries.symbol_answered(),
        }
    }
}
