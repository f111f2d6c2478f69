name: Review a pull request

# The job has no `if`, since GitHub counts a skipped job as a check that passed.
on:
  pull_request:
        # An edit can change the base, and so the diff.
    types: [opened, synchronize, reopened, edited]
  # A fork's pull request gets no secrets, so a maintainer starts its review.
  workflow_dispatch:
    inputs:
      number:
        description: The pull request's number
        required: true

permissions: {}

# Two runs must not sign for one seat at once.
concurrency: debate-review-${{ github.event.pull_request.number || inputs.number }}

jobs:
  review:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    permissions:
      # The review is pushed as a branch under debate/.
      contents: write
      pull-requests: write
    steps:
      # Your own branch. Nothing of the pull request may ever be checked out or run here.
      - uses: actions/checkout@v6
        with:
          ref: ${{ github.event.repository.default_branch }}
          fetch-depth: 0
          persist-credentials: false
      - name: Install debate
        env:
          SOURCE: ${{ vars.DEBATE_SOURCE }}
        run: cargo install --locked --git "$SOURCE" git-debate
      # With the same keys each time, a later run adds a revision to the same review.
      - name: Give the seats their keys
        env:
          GH_TOKEN: ${{ github.token }}
          FIRST_SIGNING_KEY: ${{ secrets.FIRST_SIGNING_KEY }}
          SECOND_SIGNING_KEY: ${{ secrets.SECOND_SIGNING_KEY }}
        run: |
          : "${FIRST_SIGNING_KEY:?is not set, as for a fork. A maintainer can run this workflow by hand}"
          gh auth setup-git
          debate setup
          umask 077
          printf '%s\n' "$FIRST_SIGNING_KEY" >"$RUNNER_TEMP/first"
          printf '%s\n' "$SECOND_SIGNING_KEY" >"$RUNNER_TEMP/second"
          debate key use first "$RUNNER_TEMP/first"
          debate key use second "$RUNNER_TEMP/second"
      # An api: agent has no tools. Whatever the diff tells it, it can read no key and run nothing.
      - name: Review, and fail on a major finding
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number || inputs.number }}
          FIRST_URL: ${{ vars.FIRST_URL }}
          FIRST_MODEL: ${{ vars.FIRST_MODEL }}
          DEBATE_API_KEY_FIRST: ${{ secrets.FIRST_API_KEY }}
          SECOND_URL: ${{ vars.SECOND_URL }}
          SECOND_MODEL: ${{ vars.SECOND_MODEL }}
          DEBATE_API_KEY_SECOND: ${{ secrets.SECOND_API_KEY }}
        run: |
          debate run --pr "$NUMBER" --post --publish --no-tie-break --fail-on major \
            --seat "first=api:$FIRST_URL" --model "first=$FIRST_MODEL" \
            --seat "second=api:$SECOND_URL" --model "second=$SECOND_MODEL"
