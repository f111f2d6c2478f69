#!/bin/sh
# One debate of each structured mode, between two stores, through a remote that has the hook.
set -eu
# shellcheck source=examples/common.sh
. "$(dirname "$0")/common.sh"
step laptop hooks install "$work/remote.git"

# turn THESIS POSITION AGREEMENTS CHALLENGES
turn() {
	printf '**Thesis:** %s\n\n### Position\n%s\n\n### Agrees With\n%s\n\n### Challenges\n%s\n' "$@"
}

# Claude sends typed moves, and Codex writes Markdown. Both end up as acts in one ledger.
topic=audit-table
step laptop init "Audit table" claude codex --mode deliberate --rounds 2 "Partition the audit table by month, or by tenant?"
step laptop speak $topic claude <<'END'
{"move": "post", "position": "By month.",
 "points": [{"severity": "major", "title": "The nightly delete takes 40 minutes", "fix": "Drop a partition instead."}]}
END
step server post $topic codex "$(turn "By tenant." "Every query filters on the tenant." "- 1.1 agree" \
	"- A tenant's history would touch 24 partitions.
- Two years of retention doubles the storage.")"
expect 2 laptop speak $topic claude '{"move": "summarize", "summary": {"decision": "By month, then."}}'
step laptop speak $topic claude <<'END'
{"move": "post", "position": "By month for 24 months, with a tenant index.",
 "replies": [{"point": "2.1", "verdict": "agree", "note": "Each partition gets a tenant index."},
             {"point": "2.2", "verdict": "dispute", "note": "Old partitions compress well."}]}
END
step server post $topic codex "$(turn "By month will do, kept for 12 months." "The index answers my first point." N/A \
	"- Two years of retention still doubles the storage.")"
step laptop ask $topic claude --points
show server points $topic
echo
step server resolve $topic --side 4.1=claude -m "The auditors need two years."
step laptop speak $topic claude <<'END'
{"move": "summarize",
 "summary": {"decision": "Partition by month, with a tenant index, and keep 24 months.",
             "rejected": [{"option": "By tenant", "why": "With 9,000 tenants, planning would dominate."}],
             "milestones": ["Create the partitioned table.", "Backfill, then switch."],
             "success_criteria": ["Retention takes under a second."],
             "risks": ["The backfill holds locks."]}}
END
step server accept $topic codex
show laptop doc $topic
echo

topic=four-day-week
step laptop init "Four-day week" claude codex --mode discuss "Our support team of six moves to a four-day week in March."
# Openings are sealed, so either seat may go first, and neither sees the other's.
step server speak $topic codex <<'END'
{"move": "post",
 "points": [{"severity": "major", "title": "No baseline", "why": "Nobody has measured today's response times."},
            {"severity": "major", "title": "Nobody answers on the fifth day"},
            {"severity": "minor", "title": "March is the busiest month"}]}
END
step laptop speak $topic claude <<'END'
{"move": "post", "points": [{"severity": "critical", "title": "Friday cover", "why": "Customers are promised five days."}]}
END
expect 1 server turn $topic codex
step laptop speak $topic claude '{"move": "post", "replies": [{"point": "4.1", "verdict": "agree"}]}'
# Both openings found the gap on Friday, so Codex merges its point into Claude's.
step server speak $topic codex '{"move": "post", "replies": [{"point": "4.2", "verdict": "duplicate", "of": "3.1"}]}'
step laptop speak $topic claude <<'END'
{"move": "summarize",
 "summary": {"decision": "Go ahead, with staggered days off and a baseline.",
             "agreements": [{"point": "3.1", "what": "Half the team is off on Monday, and half on Friday.",
                             "when": "From the first week.", "signal": "No ticket waits over a weekend."},
                            {"point": "4.1", "what": "Record the median first response.",
                             "how_much": "Weekly.", "when": "From February."}]}}
END
step server speak $topic codex '{"move": "accept", "text": "April would be a safer start."}'
show laptop log $topic --oneline
show laptop doc $topic
farewell $topic
