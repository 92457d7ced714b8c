//! Stacks as a tree of names, in which calls from different places in one function are the same.

use std::borrow::Cow;

use kymo_analysis::samples::functions;
use kymo_model::{Catalog, StackId};
use rustc_hash::FxHashMap;

/// A function, or a zone's site.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Routine<'a> {
    pub name: Cow<'a, str>,
    /// A site's source file, or a function's executable or library; or empty.
    pub file: &'a str,
    pub line: u32,
}

/// A call, by the places of its caller and its routine in [`Calls`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Node {
    pub caller: Option<u32>,
    pub routine: u32,
}

#[derive(Default)]
pub struct Calls<'a> {
    pub routines: Vec<Routine<'a>>,
    /// Each comes after its caller.
    pub nodes: Vec<Node>,
    routine_places: FxHashMap<Routine<'a>, u32>,
    node_places: FxHashMap<Node, u32>,
    stacks: FxHashMap<StackId, u32>,
}

impl<'a> Calls<'a> {
    pub fn routine(&mut self, routine: Routine<'a>) -> u32 {
        *self.routine_places.entry(routine).or_insert_with_key(|routine| {
            self.routines.push(routine.clone());
            self.routines.len() as u32 - 1
        })
    }

    pub fn node(&mut self, node: Node) -> u32 {
        *self.node_places.entry(node).or_insert_with(|| {
            self.nodes.push(node);
            self.nodes.len() as u32 - 1
        })
    }

    /// Routines keep their places.
    pub fn forget_nodes(&mut self) {
        self.nodes.clear();
        self.node_places.clear();
        self.stacks.clear();
    }

    /// The node of a stack's innermost function.
    pub fn stack(&mut self, catalog: &'a Catalog, stack: StackId) -> u32 {
        self.stacks.get(&stack).copied().unwrap_or_else(|| {
            let (inside_out, mut caller) = (functions(catalog, stack).collect::<Vec<_>>(), None);
            for function in inside_out.into_iter().rev() {
                let routine = self.routine(Routine { name: function.name, file: function.image, line: 0 });
                caller = Some(self.node(Node { caller, routine }));
            }
            *self.stacks.entry(stack).or_insert(caller.unwrap_or_default())
        })
    }

    /// The routines of a node and its callers, innermost first.
    pub fn path(&self, node: usize) -> impl Iterator<Item = usize> {
        let caller = |node: &Node| node.caller.map(|caller| self.nodes[caller as usize]);
        std::iter::successors(Some(self.nodes[node]), caller).map(|node| node.routine as usize)
    }
}
