//! The path of a proposed record: named like the others in its folder, with a number that nobody else has.

use super::project_files::{Checkout, committed};
use super::record_files::{RecordFile, RecordFiles};
use crate::error::Result;
use crate::protocol::History;
use crate::record::naming::{self, Naming};
use crate::record::v1;

pub struct Placing<'a> {
    pub project: &'a Checkout,
    /// Those on the decision's branch.
    pub records: &'a RecordFiles<'a>,
    /// The commit that the branch is to be merged into.
    pub base: &'a str,
}

impl Placing<'_> {
    /// The path, and the record that the branch has already.
    ///
    /// A revision keeps the file of the first proposal, unless the base has given its number to another meanwhile.
    pub fn place(&self, history: &History) -> Result<(String, Option<RecordFile>)> {
        let (records, header) = (self.records, &history.header);
        let (folder, slug) = (records.folders[0], &header.slug);
        let [merged, on_branch] = [self.base, records.commit].map(|commit| self.paths_in(commit));
        let (merged, on_branch) = (merged?, on_branch?);
        // A reviewer's edit may have broken the front matter by which it is known.
        let damaged = || {
            let is_ours = |path: &&String| {
                naming::stem(path)
                    .strip_suffix(slug.as_str())
                    .is_some_and(|start| start.ends_with(['-', '_']))
            };
            let added = on_branch.iter().filter(|path| !merged.contains(path));
            let mut files = added.filter(is_ours).filter_map(|path| records.at(path));
            files.find(|file| file.debate_id().is_none())
        };
        let earlier = records.of(slug, &header.id).or_else(damaged);
        if let Some(path) = earlier.as_ref().map(|file| file.path.clone())
            && !has_lost_its_number(&path, &merged)
        {
            return Ok((path, earlier));
        }
        let mut taken = [merged, on_branch].concat();
        taken.extend(
            self.project
                .checked_out(folder)
                .into_iter()
                .map(|(path, _)| path),
        );
        taken.sort();
        taken.dedup();
        let naming = Naming::usual_in(taken.iter().map(String::as_str));
        taken.extend(self.added_on_other_branches()?);
        let start = naming.start(&v1::date(history), taken.iter().map(String::as_str));
        let usual = format!("{folder}/{start}{slug}.md");
        Ok(match records.at(&usual) {
            // Its topic was used again on the same day.
            Some(other) if other.debate_id().is_some() => (
                format!("{folder}/{start}{}-{slug}.md", &header.id[..8]),
                earlier,
            ),
            damaged => (usual, earlier.or(damaged)),
        })
    }

    fn paths_in(&self, commit: &str) -> Result<Vec<String>> {
        let entries = committed(self.records.repo, commit, self.records.folders[0])?;
        Ok(entries.into_iter().map(|entry| entry.path).collect())
    }

    /// The records that wait for their own merge.
    fn added_on_other_branches(&self) -> Result<Vec<String>> {
        let within = format!(":(top,literal){}/", self.records.folders[0]);
        let args = [
            "log",
            "--format=",
            "--name-only",
            "-z",
            "--no-renames",
            "--no-relative",
            "--no-show-signature",
            "--diff-filter=A",
            "--branches",
            "--remotes",
            "--not",
            self.base,
            "--",
            &within,
        ];
        let added = self.records.repo.text(&args)?;
        Ok(added.split('\0').map(str::to_owned).collect())
    }
}

/// Each of a folder's categories may count from 1, so only a file beside it has the same number.
fn has_lost_its_number(path: &String, merged: &[String]) -> bool {
    let place = |path: &str| {
        let folder = path.strip_suffix(naming::file_name(path))?.to_owned();
        Some((folder, naming::number(path)?))
    };
    let own = place(path);
    own.is_some() && !merged.contains(path) && merged.iter().any(|other| place(other) == own)
}
