//! Brings a pull request's comments into step with its review.
//!
//! It keeps no state: each run reads the comments that are there, and writes only what differs. So a second run changes
//! nothing, and one after an interrupt does what is left.

use std::collections::HashSet;

use super::pull::FetchedPull;
use crate::config::Config;
use crate::error::Result;
use crate::forge::PostedComment;
use crate::protocol::History;
use crate::protocol::acts::Check;
use crate::render::markdown::pull_comments::{self, SUMMARY_MARKER};
use crate::report::{PointReport, Report};
use crate::review::diff::{self, DiffLine, FileDiff};
use crate::review::omissions::Omission;

/// More would bury the diff, and meet a forge's limit on how fast comments are made. The summary has the others.
const MOST_NEW_INLINE: usize = 50;

pub struct Posting<'a> {
    pub config: &'a Config,
    pub fetched: &'a FetchedPull<'a>,
}

impl Posting<'_> {
    /// Says in the summary that a review has started. It also finds a token that may not write, before a call is paid for.
    pub fn announce(&self) -> Result<()> {
        let FetchedPull { forge, pull, .. } = self.fetched;
        let comments = forge.own_comments(self.config, pull)?;
        let before = marked(&comments, SUMMARY_MARKER);
        let body =
            pull_comments::under_way(&pull.head, before.map(|comment| comment.body.as_str()));
        match before {
            Some(comment) => forge.edit_comment(self.config, pull, comment, &body),
            None => forge.add_comment(self.config, pull, &body),
        }
    }

    pub fn post_nothing_to_review(&self, omitted: &[Omission]) -> Result<()> {
        let comments = self
            .fetched
            .forge
            .own_comments(self.config, &self.fetched.pull)?;
        self.put_summary(&comments, &pull_comments::of_nothing(omitted))
    }

    pub fn post(&self, history: &History, is_published: bool) -> Result<()> {
        let (FetchedPull { forge, pull, .. }, report) = (self.fetched, Report::of(history));
        let (comments, files) = (
            forge.own_comments(self.config, pull)?,
            diff::parse(history.diff().unwrap_or_default()),
        );
        let mut findings: Vec<&PointReport> = report.points.iter().collect();
        findings.sort_by_key(|finding| finding.gravity());
        let (mut inline, mut shown) = (HashSet::new(), 0);
        for finding in findings {
            let (id, body) = (
                finding.point.id,
                pull_comments::of_finding(&report, finding),
            );
            let is_inline = match marked(&comments, &pull_comments::finding_marker(&report, id)) {
                Some(comment) => self.update(comment, &body).map(|()| true)?,
                None => match place(finding, &files)
                    .filter(|_| finding.stands() && shown < MOST_NEW_INLINE)
                {
                    Some(place) => forge.add_inline_comment(self.config, pull, &place, &body)?,
                    None => false,
                },
            };
            shown += usize::from(is_inline && finding.stands());
            inline.extend(is_inline.then_some(id));
        }
        for comment in &comments {
            if let Some(body) = pull_comments::replaced(&report, &comment.body) {
                self.update(comment, &body)?;
            }
        }
        // It goes last, since it has in full whatever the forge would not take at its line.
        self.put_summary(
            &comments,
            &pull_comments::summary(&report, &pull.head, &inline, is_published),
        )
    }

    fn put_summary(&self, comments: &[PostedComment], body: &str) -> Result<()> {
        match marked(comments, SUMMARY_MARKER) {
            Some(comment) => self.update(comment, body),
            None => self
                .fetched
                .forge
                .add_comment(self.config, &self.fetched.pull, body),
        }
    }

    fn update(&self, comment: &PostedComment, body: &str) -> Result<()> {
        if comment.body.replace("\r\n", "\n").trim() == body.trim() {
            return Ok(());
        }
        self.fetched
            .forge
            .edit_comment(self.config, &self.fetched.pull, comment, body)
    }
}

fn marked<'a>(comments: &'a [PostedComment], marker: &str) -> Option<&'a PostedComment> {
    comments
        .iter()
        .find(|comment| comment.body.starts_with(marker))
}

/// The first line that the finding cites and that the forge's diff shows.
fn place(finding: &PointReport, files: &[FileDiff]) -> Option<DiffLine> {
    let mut found = finding
        .cites
        .iter()
        .filter(|cite| cite.check == Some(Check::Found));
    found.find_map(|cite| {
        let file = files
            .iter()
            .find(|file| file.new.as_ref() == Some(&cite.path))?;
        file.near_a_change(cite.line? as usize)
    })
}
