#!/bin/sh
# From a question to a merged, approved record; and months later, to the decision that supersedes it.
set -eu
# shellcheck source=examples/common.sh
. "$(dirname "$0")/common.sh"

enter_new_project
mkdir jobs
echo '0 2 * * * export-all' >jobs/export.cron
git add jobs
git commit --quiet -m "Export every night"

# Alice works on the server, and the laptop checks her approvals.
step server config user alice
on server key show alice >"$work/alice.pub"
step laptop trust add alice "$work/alice.pub"

# land TOPIC: Alice approves, the record is proposed again, and it is merged once it passes the check.
land() {
	step laptop review "$1" --as claude --request alice
	show laptop propose "$1"
	echo
	on server review "$1" >/dev/null
	step server review "$1" --approve
	step laptop propose "$1"
	git merge --quiet --ff-only "decision/$1"
	show laptop verify --record docs/decisions/*-"$1".md --approvals 1
}

topic=scheduler
step laptop init $topic claude codex --mode deliberate --context "Nightly exports sometimes overlap. Should they use a queue or cron?"
step laptop speak $topic claude <<'END'
{"move": "post", "position": "A queue, with one worker.",
 "points": [{"severity": "major", "title": "Runs overlap",
             "cites": [{"path": "jobs/export.cron", "line": 1, "quote": "0 2 * * * export-all"}]}]}
END
step server speak $topic codex '{"move": "post", "position": "Cron with a lock.", "replies": [{"point": "1.1", "verdict": "agree"}]}'
step laptop speak $topic claude '{"move": "post", "position": "Cron with a lock will do."}'
step server speak $topic codex '{"move": "post", "text": "Nothing to add."}'
step laptop speak $topic claude <<'END'
{"move": "summarize",
 "summary": {"decision": "Keep cron, and wrap the export in `flock`.",
             "because": ["One host runs every export."],
             "rejected": [{"option": "A queue", "why": "It is one more service to run."}],
             "risks": ["A failed export waits for the next night."]}}
END
step server speak $topic codex '{"move": "accept", "seen": 5, "text": "A lock file does not reach a second host."}'
land $topic
echo
cat docs/decisions/*-$topic.md

# Months later, someone is about to change that file.
show server decisions --path jobs/export.cron
echo

topic=two-hosts
step laptop init "Two hosts" claude codex --mode deliberate --supersedes scheduler "Exports now run on two hosts. Is cron still right?"
step laptop speak $topic claude '{"move": "post", "position": "A queue."}'
step server speak $topic codex '{"move": "post", "position": "A queue, in the database that we have."}'
step laptop speak $topic claude '{"move": "post", "text": "That needs no new service."}'
step server speak $topic codex '{"move": "post", "text": "Nothing to add."}'
step laptop speak $topic claude <<'END'
{"move": "summarize",
 "summary": {"decision": "Queue the exports in a database table.",
             "because": ["Both hosts see the table, and neither sees the other's lock file."]}}
END
step server speak $topic codex '{"move": "accept", "seen": 5}'
land $topic
echo
git grep '^status:' docs/decisions
show laptop verify --record docs/decisions/*-scheduler.md
show server doc scheduler --brief
show server decisions --all
farewell $topic
