//! Where the events of a tree file's nodes happen, beside their returns and their halts.

use super::Xml;
use crate::model::xml::XmlRule;
use crate::model::{Event, NodeId};

impl Xml<'_, '_> {
    /// The node has passed its preconditions.
    pub(super) fn announce_entry(&mut self, id: NodeId) {
        self.tick.announce(id, Event::Ticked);
        let goes_on = match self.xml(id).rule {
            // A leaf first looks whether it has latched.
            XmlRule::Leaf(_) => return,
            XmlRule::Sleep(_) => {
                let is_idle = self.is_idle(id);
                self.graph().not(is_idle)
            }
            _ => self.is_running(id),
        };
        self.tick.announce_start(id, goes_on);
    }

    /// Answers the claim's `running(…)`, once the last pass is over.
    pub(super) fn tell_who_runs(&mut self) {
        for id in self.tick.events.running.clone().into_keys() {
            let is_running = self.is_running(id);
            self.tick.events.running.insert(id, is_running);
        }
    }
}
