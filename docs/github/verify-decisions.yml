name: Verify decision records

on:
  pull_request:
    # If debate.toml sets `records`, name that folder here and below.
    paths: ["docs/decisions/**"]

permissions:
  contents: read

jobs:
  verify:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
      - id: cached
        uses: actions/cache@v5
        with:
          path: ~/.cargo/bin/debate
          # Change the number to install a newer debate.
          key: debate-1
      - if: steps.cached.outputs.cache-hit != 'true'
        run: cargo install --locked --git "$SOURCE" git-debate
        env:
          SOURCE: ${{ vars.DEBATE_SOURCE }}
      - run: git fetch origin '+refs/archive/*:refs/archive/*'
      - name: Check each added or changed record
        shell: bash
        env:
          BASE: origin/${{ github.base_ref }}
          APPROVALS: 1
        # Every dated file is checked, so that removing the front matter does not get an edit through.
        run: |
          git show "$BASE:.github/allowed_signers" > "$RUNNER_TEMP/allowed_signers"
          git diff -z --name-only --diff-filter=d "$BASE...HEAD" -- 'docs/decisions/????-??-??-*.md' |
            xargs -0 -r -n 1 debate verify --repo . --trust "$RUNNER_TEMP/allowed_signers" --approvals "$APPROVALS" --record
