name: Review a pull request

# This event has the secrets even for a fork, so nothing of the pull request may ever be checked out or run.
# A label starts each review, since only people with triage access can add one, and a review costs money.
on:
  pull_request_target:
    types: [labeled]

permissions: {}

jobs:
  review:
    if: github.event.label.name == 'review'
    runs-on: ubuntu-latest
    timeout-minutes: 45
    permissions:
      contents: read
      pull-requests: write
    env:
      NUMBER: ${{ github.event.pull_request.number }}
    steps:
      # Your own branch, with the pull request's commits only as objects.
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - run: git fetch --no-tags --no-recurse-submodules origin "refs/pull/$NUMBER/head"
      - run: cargo install --locked --git "$SOURCE" git-debate
        env:
          SOURCE: ${{ vars.DEBATE_SOURCE }}
      # An api: agent has no tools. Whatever the diff tells it, it can read no key and run nothing.
      - name: Review, and fail on a major finding
        env:
          RANGE: ${{ github.event.pull_request.base.sha }}..${{ github.event.pull_request.head.sha }}
          AGENT_DEBATE_DIR: ${{ runner.temp }}/debates
          REPORT: ${{ runner.temp }}/report.md
          FIRST_URL: ${{ vars.FIRST_URL }}
          FIRST_MODEL: ${{ vars.FIRST_MODEL }}
          DEBATE_API_KEY_FIRST: ${{ secrets.FIRST_API_KEY }}
          SECOND_URL: ${{ vars.SECOND_URL }}
          SECOND_MODEL: ${{ vars.SECOND_MODEL }}
          DEBATE_API_KEY_SECOND: ${{ secrets.SECOND_API_KEY }}
        run: |
          debate run --diff "$RANGE" --topic "pr-$NUMBER" --no-tie-break \
            -m "Nobody can answer a question here. Put what you cannot tell in the caveats." \
            --seat "first=api:$FIRST_URL" --model "first=$FIRST_MODEL" \
            --seat "second=api:$SECOND_URL" --model "second=$SECOND_MODEL" \
            --fail-on major >"$REPORT"
      - name: Post the report
        if: ${{ !cancelled() }}
        env:
          REPORT: ${{ runner.temp }}/report.md
          GH_TOKEN: ${{ github.token }}
        run: if [ -s "$REPORT" ]; then gh pr comment "$NUMBER" --body-file - <"$REPORT"; fi
