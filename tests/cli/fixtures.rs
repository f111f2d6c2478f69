//! Stores and records made by earlier versions.
