#!/bin/sh
# A whole debate between two stores with separate keys, through a bare remote.
set -eu
# shellcheck source=examples/common.sh
. "$(dirname "$0")/common.sh"
topic=queue-or-cron

step laptop init "Queue or cron" claude codex --mode deliberate "Nightly exports take 40 minutes and sometimes overlap. Pick a scheduler."
step server init "Queue or cron" codex claude
step laptop speak $topic claude <<'END'
{"move": "post", "position": "A queue, with one worker.",
 "points": [{"severity": "major", "title": "Runs overlap", "why": "Cron starts a second export while the first still writes."},
            {"severity": "major", "title": "A failed export is not retried"}]}
END

# Claude has spoken, so it cannot speak again. Nor can Codex withdraw a point of Claude's.
expect 2 laptop speak $topic claude '{"move": "post", "text": "And another thing."}'
expect 0 server wait $topic codex --prompt
expect 2 server speak $topic codex '{"move": "post", "replies": [{"point": "1.2", "verdict": "withdraw"}]}'
step server speak $topic codex <<'END'
{"move": "post", "seen": 1, "position": "Cron with a lock.",
 "replies": [{"point": "1.1", "verdict": "agree", "note": "`flock` is enough to stop it."},
             {"point": "1.2", "verdict": "dispute", "note": "Retries matter only if a late export is useless."}],
 "points": [{"severity": "major", "title": "A queue is one more service to run"}]}
END

expect 20 laptop speak $topic claude --wait '{"move": "ask", "text": "How late may an export be?"}'
expect 20 server wait $topic codex
step server answer $topic "Up to a day. Nobody reads them before noon."

expect 0 laptop wait $topic claude --prompt
step laptop speak $topic claude <<'END'
{"move": "post", "seen": 4, "position": "Cron with a lock will do.",
 "replies": [{"point": "1.2", "verdict": "withdraw", "note": "A day's delay is allowed."},
             {"point": "2.1", "verdict": "agree"}]}
END
step server speak $topic codex '{"move": "post", "text": "Nothing to add."}'

step laptop speak $topic claude '{"move": "summarize", "summary": {"decision": "Use cron with a lock."}}'
expect 40 server wait $topic codex --prompt
step server speak $topic codex <<'END'
{"move": "object", "seen": 7,
 "points": [{"severity": "major", "title": "A failure would go unnoticed", "fix": "Raise an alert."}]}
END
expect 0 laptop wait $topic claude --prompt
step laptop speak $topic claude <<'END'
{"move": "summarize", "seen": 8,
 "replies": [{"point": "8.1", "verdict": "agree"}],
 "summary": {"decision": "Use cron with `flock`, and raise an alert when an export fails.",
             "because": ["An export may be a day late, so the next night is its retry."],
             "rejected": [{"option": "A queue", "why": "Its retries are not worth a broker."}],
             "next_steps": ["Wrap the job in `flock -n`, and alert on its exit code."]}}
END

# Claude cannot accept its own summary, in its own name or in that of Codex.
expect 2 laptop speak $topic claude '{"move": "accept"}'
expect 2 laptop speak $topic codex '{"move": "accept"}'
# Nor can Codex accept a summary that it has not been shown.
expect 2 server speak $topic codex '{"move": "accept"}'
expect 30 server speak $topic codex --wait '{"move": "accept", "seen": 9}'
expect 30 laptop wait $topic claude

show laptop log $topic
show server verify $topic
show server doc $topic
farewell $topic
