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

topic=audit-table
step laptop init "Audit table" claude codex --mode deliberate --rounds 2 "Partition the audit table by month, or by tenant?"
step laptop post $topic claude "$(turn "By month." "Dropping a partition replaces a 40-minute delete." N/A N/A)"
step server post $topic codex "$(turn "By tenant." "Every query filters on the tenant." "- The nightly delete has to go." \
	"- A tenant's history would touch 24 partitions.
- Two years of retention doubles the storage.")"
expect 2 laptop summarize $topic claude "By month, then."
step laptop post $topic claude "$(turn "By month for 24 months, with a tenant index." "With 9,000 tenants, planning would dominate." \
	"- Tenant queries need an index." None)"
step server post $topic codex "$(turn "By month will do, kept for 12 months." "The index answers my first point." "- Monthly partitions." \
	"- Two years of retention still doubles the storage.")"
step laptop ask $topic claude --points
show server points $topic
echo
step server resolve $topic --side 4.1=claude -m "The auditors need two years."
step laptop summarize $topic claude "### Consensus Summary

#### Agreed Points
- Monthly partitions, with a tenant index.

#### Unresolved Disagreements
- Retention: claude says 24 months, codex says 12. The user chose 24.

### Final Plan

#### Assumptions
- About 9,000 tenants.

#### Milestones
1. Create the partitioned table.
2. Backfill, then switch.

#### Success Criteria
- Retention takes under a second.

#### Risks
- The backfill holds locks.

#### Next Steps
- Try the backfill on a copy."
step server accept $topic codex
show laptop doc $topic
echo

topic=four-day-week
step laptop init "Four-day week" claude codex --mode discuss "Our support team of six moves to a four-day week in March."
# Openings are sealed, so either seat may go first, and neither sees the other's.
step server post $topic codex "- [major] No baseline: nobody has measured today's response times.
- [minor] March is the busiest month."
step laptop post $topic claude "- [critical] Friday cover: customers are promised five days."
expect 1 server turn $topic codex
step laptop post $topic claude "- 4.1 agree: measure first."
step server post $topic codex "- 3.1 agree: stagger the days off."
step laptop summarize $topic claude "### Summary
The plan can work, with staggered days off and a baseline.

### Concrete Agreements
#### 3.1 Friday cover
- What exactly: half the team is off on Monday, and half on Friday.
- How much / how often: three people on duty, every week.
- When: from the first week.
- Conditions: no holidays that leave fewer than two.
- Signal it's working: no ticket waits over a weekend.

#### 4.1 No baseline
- What exactly: record the median first response.
- How much / how often: weekly.
- When: from February.
- Conditions: none.
- Signal it's working: four weeks of figures before the change."
step server accept $topic codex
show laptop log $topic --oneline
show laptop doc $topic
farewell $topic
