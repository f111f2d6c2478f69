#!/bin/sh
# One review on two machines, from its first verdict through a fix, a dismissal and a deferral to a gate that passes.
set -eu
# shellcheck source=examples/common.sh
. "$(dirname "$0")/common.sh"

enter_new_project
echo 'dump-orders > orders.csv' >export.sh
git add export.sh
git commit --quiet -m "Export the orders"
git switch --quiet --create upload
printf '%s\n' 'rm -f orders.csv' 'dump-orders > orders.csv' 'upload orders.csv' >export.sh

step laptop init upload claude codex --diff --publish -m "Uploads the export."
step laptop speak upload claude '{"move": "post", "position": "Not yet.", "points": [
	{"severity": "critical", "title": "A failed export wipes out the last good one", "why": "The old file is removed first.",
	 "fix": "Write to a temporary file, and rename it.", "cites": [{"path": "export.sh", "line": 1, "quote": "rm -f orders.csv"}]},
	{"severity": "major", "title": "A failed upload is not retried",
	 "cites": [{"path": "export.sh", "line": 3, "quote": "upload orders.csv"}]}]}'
step server speak upload codex '{"move": "post", "position": "Not yet.", "points": [
	{"severity": "critical", "title": "The last export can be lost"},
	{"severity": "major", "title": "Two exports can run at once",
	 "cites": [{"path": "export.sh", "line": 2, "quote": "dump-orders > orders.csv"}]}]}'
step laptop wait upload claude --timeout 1 2>/dev/null || true
step server wait upload codex --timeout 1 2>/dev/null || true
step laptop speak upload claude '{"move": "post", "replies": [{"point": "4.1", "verdict": "agree"}, {"point": "4.2", "verdict": "agree"}]}'
step server speak upload codex '{"move": "post", "replies": [
	{"point": "4.1", "verdict": "duplicate", "of": "3.1"}, {"point": "3.2", "verdict": "agree"}]}'
show laptop doc --brief
expect 6 laptop doc --fail-on major

printf '\nThe author fixes the first finding. The old verdict no longer speaks for the code.\n'
printf '%s\n' 'set -e' 'dump-orders > orders.new' 'mv orders.new orders.csv' 'upload orders.csv' >export.sh
on laptop doc --brief | head -n 1
expect 2 laptop init upload claude codex --diff
step laptop init upload claude codex --diff --publish
verdicts='{"move": "post", "position": "The data is safe now.", "replies": [
	{"point": "3.1", "verdict": "fixed"}, {"point": "3.2", "verdict": "agree"}, {"point": "4.2", "verdict": "agree"}]}'
step laptop speak upload claude "$verdicts"
step server speak upload codex "$verdicts"
show laptop doc --brief

printf '\nAlice settles the other two, from the server.\n'
step server resolve upload --as alice --dismiss 4.2 -m "Cron starts it under a lock."
step server resolve upload --as alice --defer 3.2 -m "Retries come with the new uploader."
show laptop doc --fail-on major
farewell upload
