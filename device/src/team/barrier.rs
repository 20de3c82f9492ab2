//! A barrier for teams that the hardware cannot count: part of a warp on NVIDIA, and any part of a
//! block on AMD. One lane arrives and waits for each warp.

use super::Team;
use gpu::Lanes;
use gpu::atomic::{Atomic, Block, Scope};

/// The word counts arrivals below this, and finished barriers above.
const GENERATION: u32 = 256;

gpu::variables! {
    shared team_barrier: Atomic<u32, Block>;
}

#[inline(always)]
pub fn start() {
    team_barrier().reset(0);
}

#[inline(always)]
pub fn wait(team: Team) {
    let lanes = Lanes::first(team.lanes_in_warp());
    lanes.sync();
    if team.warps() > 1 {
        if lanes.is_leader() {
            Block::release();
            let seen = team_barrier().fetch_add(1);
            if seen % GENERATION == team.warps() - 1 {
                team_barrier().fetch_add(GENERATION - team.warps());
            }
            while (team_barrier().load() ^ seen) < GENERATION {
                gpu::sleep();
            }
            Block::acquire();
        }
        lanes.sync();
    }
}
