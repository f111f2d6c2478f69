name: Verify debates

on:
  # In a public repository, GitHub turns this off after 60 days without activity.
  schedule:
    - cron: "23 * * * *"
  workflow_dispatch:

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
      # Add `--trusted --trust .github/allowed_signers` to accept only listed keys.
      - run: debate verify --repo .
