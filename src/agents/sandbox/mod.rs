//! What an agent can get at.
//!
//! `Permissions` are what the user has granted, such as a directory or the web. `confinement` has the kernel enforce
//! them, and `credentials` keeps each API key to the one seat that it is for.

pub mod confinement;
pub mod credentials;
pub mod permissions;
