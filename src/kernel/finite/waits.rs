//! How long a run can be kept waiting: the longest paths of a state graph, and its cycles.

use super::graph::{StateGraph, Successor, VertexId};
use super::walk::Fork;

/// The wait of a vertex from which a run can wait for ever.
pub const ENDLESS: u64 = u64::MAX;

pub struct Waits {
    /// For each vertex, the most ticks in a row that a run from there can start while it waits.
    pub ticks: Vec<u64>,
    /// The first vertex between two ticks to which a run can come back while it waits.
    pub on_cycle: Option<VertexId>,
}

impl Waits {
    /// `is_waiting` is asked of the vertices between two ticks.
    ///
    /// A cycle inside one tick is no wait: it is a free node that has yet to return.
    pub fn of(graph: &StateGraph, is_waiting: impl Fn(VertexId) -> bool) -> Self {
        let is_tick = |vertex: VertexId| graph.vertices[vertex].fork == Fork::Tick;
        let onward = |vertex| if is_tick(vertex) && !is_waiting(vertex) { &[] } else { graph.successors(vertex) };
        let (mut ticks, mut on_cycle) = (vec![0; graph.vertices.len()], None::<VertexId>);
        for_each_component(graph.vertices.len(), onward, |members, is_member| {
            let mut longest = 0;
            for &vertex in members {
                for successor in onward(vertex) {
                    let rest = match *successor {
                        Successor::Vertex(next) if !is_member(next) => ticks[next],
                        Successor::Vertex(_) if is_tick(vertex) => {
                            on_cycle = Some(vertex.min(on_cycle.unwrap_or(vertex)));
                            ENDLESS
                        }
                        _ => 0,
                    };
                    longest = u64::saturating_add(rest, is_tick(vertex).into()).max(longest);
                }
            }
            members.iter().for_each(|vertex| ticks[*vertex] = longest);
        });
        Self { ticks, on_cycle }
    }
}

/// Calls `done` with each strongly connected component, after every other that it leads to, and with a test of
/// whether a successor of a member is a member too. This is Tarjan's algorithm (1972), without recursion.
pub fn for_each_component<'g>(
    count: usize,
    successors: impl Fn(VertexId) -> &'g [Successor],
    mut done: impl FnMut(&[VertexId], &dyn Fn(VertexId) -> bool),
) {
    const UNSEEN: usize = usize::MAX - 1;
    const DONE: usize = usize::MAX;
    // For each vertex on the stack, the lowest place there that it is known to reach.
    let mut lowest = vec![UNSEEN; count];
    let mut stack = Vec::new();
    // The vertices being searched, each with its place on the stack and its next edge.
    let mut path: Vec<(VertexId, usize, usize)> = Vec::new();
    for root in 0..count {
        let mut entered = (lowest[root] == UNSEEN).then_some(root);
        loop {
            if let Some(vertex) = entered.take() {
                lowest[vertex] = stack.len();
                path.push((vertex, stack.len(), 0));
                stack.push(vertex);
            }
            let Some((vertex, place, edge)) = path.last_mut() else { break };
            match successors(*vertex).get(*edge) {
                Some(&Successor::Vertex(next)) if lowest[next] == UNSEEN => entered = Some(next),
                Some(successor) => {
                    if let Successor::Vertex(next) = successor {
                        lowest[*vertex] = lowest[*vertex].min(lowest[*next]);
                    }
                    *edge += 1;
                }
                None => {
                    if lowest[*vertex] == *place {
                        done(&stack[*place..], &|next| lowest[next] != DONE);
                        stack.drain(*place..).for_each(|member| lowest[member] = DONE);
                    }
                    path.pop();
                }
            }
        }
    }
}
