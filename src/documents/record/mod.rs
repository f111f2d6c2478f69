//! The decision record, in the manner of MADR. Any reader can derive it again, so each format has a module that never changes.

pub mod compare;
pub mod editable;
mod fields;
mod page;
#[cfg(test)]
mod tests;
pub mod v1;
pub mod v2;
