//! The protocol's limits.

use std::ops::RangeInclusive;

const KIB: usize = 1024;
const MIB: usize = 1024 * KIB;

pub const BODY_BYTES: usize = MIB;
/// In format 3 a brief or a revision has room for a diff of 1 MiB, and for the words before it.
pub const BODY_WITH_DIFF_BYTES: usize = 2 * MIB;
pub const BLOCKS: u32 = 10_000;
pub const TRANSCRIPT_BYTES: usize = 64 * MIB;
pub const TITLE_CHARS: usize = 200;
pub const COMMIT_BYTES: usize = 64 * KIB;
pub const HEADER_BYTES: usize = 64 * KIB;
pub const MARKER_BYTES: usize = 8 * KIB;
pub const SEATS: RangeInclusive<usize> = 2..=16;

/// A page of this size or more takes no further block.
pub const FULL_PAGE_BYTES: usize = 128 * KIB;

/// No stored block is larger: escaping adds at most one byte to a line of six.
pub const STORED_BLOCK_BYTES: usize = BODY_BYTES + BODY_BYTES / 5 + ACTS_BYTES + MARKER_BYTES + 64;

pub const LEAST_ROUNDS: u32 = 2;
pub const FREE_OBJECTIONS: u32 = 5;

/// Format 2. Real turns raise a few points, and real debates a few dozen.
pub const POINTS_IN_A_MOVE: usize = 1_000;
pub const POINTS: usize = 20_000;
/// Room for a verdict on every point, and a move's own points besides.
pub const ACTS: usize = 25_000;
pub const ACTS_BYTES: usize = 4 * MIB;

/// What the tool writes. No rule reads a citation, so no reader holds a block to these.
pub const CITATIONS_IN_A_MOVE: usize = 1_000;
pub const QUOTE_BYTES: usize = 4 * KIB;

/// Format 3. Every seat's machine may run each proof, so a move holds few.
pub const PROOFS_IN_A_MOVE: usize = 50;
pub const SCRIPT_BYTES: usize = 16 * KIB;
pub const PROOF_OUTPUT_BYTES: usize = 2 * KIB;
