#!/bin/sh
# A panel with roles across two stores. The laptop runs two seats, and the server only listens.
set -eu
# shellcheck source=examples/common.sh
. "$(dirname "$0")/common.sh"

# It stands in for a model, and goes by its seat and by what its prompt holds.
cat >"$work/agent" <<'END'
#!/bin/sh
case $DEBATE_SEAT:$(cat) in
*'{"move":"accept"'*) echo '{"move": "accept"}' ;;
author:*'round 1 of'*) echo '{"move": "post", "position": "A queue, with a broker."}' ;;
skeptic:*'round 1 of'*) echo '{"move": "post", "position": "Cron.",
	"points": [{"severity": "major", "title": "A broker is one more service for one job a night"}]}' ;;
ops:*'round 1 of'*) echo '{"move": "post", "position": "Either, if a failure pages someone.",
	"points": [{"severity": "major", "title": "Nobody hears of a failed export", "fix": "Alert at 06:00."}]}' ;;
*'round 2 of'*) echo '{"move": "post", "position": "Cron, with an alert.",
	"replies": [{"point": "2.1", "verdict": "agree"}, {"point": "3.1", "verdict": "agree"}]}' ;;
*) echo '{"move": "summarize", "summary": {"decision": "Use cron, and alert at 06:00 if no export has ended.",
	"rejected": [{"option": "A queue", "why": "It needs a broker."}]}}' ;;
esac
END
chmod +x "$work/agent"

for machine in laptop server; do
	step $machine config agents.scripted.agent "cmd:'$work/agent'"
done
step laptop config panels.design.seats '[
	{ name = "author", agent = "scripted" },
	{ name = "skeptic", agent = "scripted", role = "simplicity" },
	{ name = "ops", role = "operations" }]'

# The server spends only on debates that a key on its list has started.
on laptop key show author | step server trust add author -
printf '%-8s $ debate listen ops --agent scripted\n' server
AGENT_DEBATE_DIR=$work/server/store XDG_CONFIG_HOME=$work/server/config XDG_CACHE_HOME=$work/server/cache \
	"$DEBATE" listen ops --agent scripted >"$work/listen.log" 2>&1 &
listener=$!
trap 'kill $listener' EXIT

show laptop run "Should the nightly exports use a queue or cron?" --topic scheduler --panel design --parallel --rounds 2 </dev/null
printf '\nWhat the server did:\n\n'
cat "$work/listen.log"
farewell scheduler
