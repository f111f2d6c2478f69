#!/bin/sh
# A whole debate between two stores with separate keys, through a bare remote.
set -eu
# shellcheck source=examples/common.sh
. "$(dirname "$0")/common.sh"
topic=queue-or-cron

step laptop init "Queue or cron" claude codex "Nightly exports take 40 minutes and sometimes overlap. Pick a scheduler."
step server init "Queue or cron" codex claude
step laptop post $topic claude "A **queue**: it gives us retries, and one worker means no overlap."

# Claude has spoken, so it cannot speak again.
expect 2 laptop post $topic claude "And another thing."
expect 0 server wait $topic codex
step server post $topic codex "Cron with \`flock\` also ends the overlap, and needs no broker.

- A queue is one more service to run.
- Retries matter only if a late export is useless."

expect 0 laptop wait $topic claude
step laptop ask $topic claude "How late may an export be?"
expect 20 server wait $topic codex
step server answer $topic "Up to a day. Nobody reads them before noon."

expect 0 laptop wait $topic claude
step laptop summarize $topic claude "Use cron with \`flock\`. A failed export waits for the next night."
expect 40 server wait $topic codex
step server post $topic codex "A failure would go unnoticed. Add an alert."
expect 0 laptop wait $topic claude
step laptop summarize $topic claude "Use cron with \`flock\`. A failed export raises an alert, and waits for the next night."

# Nor can it accept its own summary, in its own name or in that of Codex.
expect 2 laptop accept $topic claude
expect 2 laptop accept $topic codex
step server accept $topic codex
expect 30 laptop wait $topic claude

show laptop log $topic
show server verify $topic
show server doc $topic
farewell $topic
