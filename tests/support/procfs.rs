//! What Linux tells of a process, so that a test can wait for a state and not for a time.

use std::fs;

pub fn threads(id: u32) -> usize {
    fs::read_dir(format!("/proc/{id}/task")).unwrap().count()
}

/// Whether it has a file open whose path ends like this.
pub fn has_open(id: u32, ending: &str) -> bool {
    let descriptors = fs::read_dir(format!("/proc/{id}/fd"))
        .into_iter()
        .flatten()
        .flatten();
    let mut paths = descriptors.filter_map(|descriptor| fs::read_link(descriptor.path()).ok());
    paths.any(|path| path.to_string_lossy().ends_with(ending))
}

pub fn resident_megabytes(id: u32) -> f64 {
    let status = fs::read_to_string(format!("/proc/{id}/status")).unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:"));
    line.unwrap()
        .trim_end_matches("kB")
        .trim()
        .parse::<f64>()
        .unwrap()
        / 1000.0
}

/// The live processes that work in this folder or below it.
pub fn working_in(folder: &std::path::Path) -> Vec<String> {
    let processes = fs::read_dir("/proc").unwrap().flatten();
    processes
        .map(|process| process.path())
        .filter(|process| fs::read_link(process.join("cwd")).is_ok_and(|at| at.starts_with(folder)))
        .map(|process| fs::read_to_string(process.join("comm")).unwrap_or_default())
        .collect()
}
