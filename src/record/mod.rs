//! The decision record, in the manner of MADR. Pure.
//!
//! Any reader can write a record again from the signed debate, so `v1` and `v2` are frozen: their output must not change.
//! `compare` tells whether a file still says the same, and `editable` knows the parts that are the team's own.
//!
//! A project's folder also has records that people wrote. `adr` reads any record, signed or not, and `status` tells whether
//! it is in force. `naming` follows the folder's file names, and `links` ties an old record to its successor.

pub mod adr;
#[cfg(test)]
mod adr_tests;
pub mod compare;
pub mod editable;
mod fields;
mod lines;
pub mod links;
pub mod naming;
mod page;
pub mod status;
#[cfg(test)]
mod tests;
pub mod v1;
pub mod v2;
