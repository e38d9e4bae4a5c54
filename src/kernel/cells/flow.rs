//! Carries a box of states through the tick program, tick after tick.

use smallvec::SmallVec;

use super::piece::{Piece, merge};
use crate::eval::enclose::{Enclosure, Frame, PathDoubt, Paths};
use crate::eval::{Block, StopId};
use crate::expr::ExprId;
use crate::kernel::{Bounds, Mode, System, sieve};

/// A flow that falls into more pieces than this is given up.
const MOST_PIECES: usize = 128;

/// The states that the unfinished runs from a set can be in, tick after tick.
///
/// It depends only on the system and the set, bit for bit, so a certificate need not store it.
pub struct Flow<'a> {
    system: &'a System,
    pub paths: Paths<'a>,
    pub pieces: Vec<Piece>,
    spare: Vec<Piece>,
    /// Pieces ticked so far, by every use of this flow.
    pub work: u64,
}

impl<'a> Flow<'a> {
    pub fn new(system: &'a System) -> Self {
        Self {
            system,
            paths: Paths::new(&system.machine.program.graph).under(system.rule),
            pieces: Vec::new(),
            spare: Vec::new(),
            work: 0,
        }
    }

    /// Starts from a box, or from the part of it in which `only` holds.
    pub fn start(&mut self, mode: &Mode, bounds: &Bounds, only: Option<ExprId>) -> Result<(), PathDoubt> {
        self.pieces.clear();
        self.pieces.push(Piece::of_box(mode.clone(), bounds.clone()));
        self.paths.last_fork = None;
        only.map_or(Ok(()), |predicate| self.keep(predicate, true))
    }

    /// Keeps the states in which a predicate of the state has this truth.
    pub fn keep(&mut self, predicate: ExprId, truth: bool) -> Result<(), PathDoubt> {
        self.advance(&sieve(predicate, truth), |_| {}, |_, _| Ok(()))
    }

    /// Takes one tick. Runs that end well leave the set.
    pub fn tick(&mut self) -> Result<(), PathDoubt> {
        let system = self.system;
        self.advance(
            &system.machine.program.blocks,
            |_| {},
            |_, stop| if system.is_done(stop) { Ok(()) } else { Err(PathDoubt::Stop(stop)) },
        )
    }

    /// Takes so many ticks.
    pub fn run(&mut self, ticks: u32) -> Result<(), PathDoubt> {
        (0..ticks).try_for_each(|_| self.tick())
    }

    /// Sends every piece through `blocks`, after `prepare` has seen its frame. Paths that stop leave the set.
    pub fn advance(
        &mut self,
        blocks: &[Block],
        prepare: impl Fn(&mut Frame),
        mut stopped: impl FnMut(&Frame, StopId) -> Result<(), PathDoubt>,
    ) -> Result<(), PathDoubt> {
        let Self { system, paths, pieces, spare: next, work } = self;
        next.clear();
        for piece in pieces.iter() {
            *work += 1;
            let Some(frame) = load(system, piece, paths) else { continue };
            prepare(frame);
            paths.follow(blocks, |frame, stop| match stop {
                Some(stop) => stopped(frame, stop),
                None if next.len() >= MOST_PIECES => Err(PathDoubt::Scattered),
                None => unload(system, frame).map(|piece| next.push(piece)),
            })?;
        }
        merge(next, &system.scales);
        std::mem::swap(pieces, next);
        Ok(())
    }
}

/// Fills a frame with a piece and with every disturbance. `None` if the piece is empty.
fn load<'f>(system: &System, piece: &Piece, paths: &'f mut Paths) -> Option<&'f mut Frame> {
    let symbols = Piece::symbols(system.axes.len());
    let frame = paths.start(symbols + system.disturbance_symbols());
    for (axis, slot) in system.axes.iter().enumerate() {
        let generators = &piece.generators[axis * symbols..][..symbols];
        frame.slots[slot.index()] = frame.forms.enclose(piece.centre[axis], generators, piece.bounds[axis])?;
    }
    system.load_mode(&piece.mode, frame, symbols);
    frame.decisions.extend_from_slice(&piece.decisions);
    Some(frame)
}

/// The states of a frame, as a piece.
fn unload(system: &System, frame: &Frame) -> Result<Piece, PathDoubt> {
    let values: SmallVec<[Enclosure; 4]> = system.axes.iter().map(|slot| frame.slots[slot.index()]).collect();
    let piece = Piece::of_values(system.mode_of(frame)?, &values, &frame.forms, &system.scales);
    Ok(Piece { decisions: system.lasting_decisions(frame), route: frame.route, ..piece })
}
