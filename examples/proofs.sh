#!/bin/sh
# A finding is proved on one machine, repeated on another, and cleared by a fix. A false one is exposed by its own proof.
# It needs bubblewrap.
set -eu
# shellcheck source=examples/common.sh
. "$(dirname "$0")/common.sh"

enter_new_project
printf '%s\n' 'set -e' './dump-orders > orders.new' 'mv orders.new orders.csv' >export.sh
printf '%s\n' '#!/bin/sh' 'echo id,total' >dump-orders
chmod +x dump-orders
git add .
git commit --quiet -m "Export the orders"
# The server has only the base. It makes each revision from that and the signed diff.
git clone --quiet . "$work/clone"
git switch --quiet --create simpler
printf '%s\n' 'set -e' './dump-orders > orders.csv' >export.sh
on_server() { (cd "$work/clone" && step server "$@"); }
# codex waits for its turn, and its machine runs every proof again before the move is signed.
codex_says() {
	on_server wait simpler codex --timeout 10 2>/dev/null
	on_server speak simpler codex --prove "$1"
}

# A proof exits 10 if its point is true, and 0 if the code behaves rightly.
opening='{"move": "post", "position": "Not yet.", "points": [
	{"severity": "critical", "title": "A failed export wipes out the last good one", "fix": "Write to another file first.",
	 "cites": [{"path": "export.sh", "line": 2, "quote": "./dump-orders > orders.csv"}],
	 "proof": "echo good > orders.csv\necho \"exit 1\" > dump-orders\nsh export.sh\ngrep -q good orders.csv && exit 0\necho \"orders.csv is empty\"\nexit 10"},
	{"severity": "major", "title": "A failed export is reported as a success",
	 "proof": "echo \"exit 1\" > dump-orders\nsh export.sh && exit 10\necho \"export.sh failed, as it should\""}]}'

step laptop init simpler claude codex --diff --publish -m "Drops the temporary file."
echo "The second finding is false, so its proof sends the move back:"
on laptop speak simpler claude --prove "$opening" 2>&1 && exit 1
printf '\nIts author insists, and the other seat agrees with both findings.\n'
step laptop speak simpler claude --prove --force "$opening"
codex_says '{"move": "post", "position": "I found nothing."}'
on laptop sync 2>/dev/null
codex_says '{"move": "post", "position": "Not yet.", "replies": [
	{"point": "3.1", "verdict": "agree"}, {"point": "3.2", "verdict": "agree"}]}'
show laptop doc --brief
step laptop resolve simpler --as alice --dismiss 3.2 -m "Its own proof shows that it is wrong."

printf '\nA fix that does not work. Both seats call the finding fixed, and it stands all the same.\n'
fixed='{"move": "post", "position": "It looks safe now.", "replies": [{"point": "3.1", "verdict": "fixed"}]}'
printf '%s\n' 'set -e' './dump-orders > orders.csv || exit 1' >export.sh
step laptop init simpler claude codex --diff --publish
step laptop speak simpler claude --prove "$fixed"
codex_says "$fixed"
expect 6 laptop doc --fail-on major

printf '\nA fix that works.\n'
printf '%s\n' 'set -e' './dump-orders > orders.tmp' 'mv orders.tmp orders.csv' >export.sh
step laptop init simpler claude codex --diff --publish
step laptop speak simpler claude --prove '{"move": "post", "position": "It is safe now."}'
codex_says '{"move": "post", "position": "It is safe now."}'
show laptop doc --brief --fail-on major

printf '\nAnyone with a clone can run it all again.\n'
show server verify simpler --source "$work/clone" --prove
farewell simpler
