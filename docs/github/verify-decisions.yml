name: Verify decision records

on: pull_request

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
        # A signed record is known by its front matter, whatever its name and folder. Its earlier copies count too, so
        # that removing the front matter does not get an edit through.
        run: |
          git show "$BASE:.github/allowed_signers" > "$RUNNER_TEMP/allowed_signers"
          fork=$(git merge-base "$BASE" HEAD)
          # The `debate-` fields in the front matter of COMMIT:PATH, in any encoding and with any line ending.
          fields() {
            git cat-file blob "$1" | LC_ALL=C tr -d '\000\273\277\357\376\377' | LC_ALL=C tr '\r' '\n' |
              LC_ALL=C awk '!NF { next } !seen++ { front = ($1 == "---"); next } /^---[ \t]*$/ { front = 0 }
                front && tolower($0) ~ /debate-(record|id|commit)/' | LC_ALL=C tr -d "\"' "
          }
          git diff -z --name-status --find-renames --diff-filter=AMRT "$fork" HEAD \
            -- ':(icase)*.md' ':(icase)*.markdown' > "$RUNNER_TEMP/changes"
          failed=0
          while IFS= read -r -d '' change && IFS= read -r -d '' old; do
            new=$old before=
            if [[ $change == R* ]]; then IFS= read -r -d '' new; fi
            if [[ $change != A ]]; then before=$(fields "$fork:$old"); fi
            after=$(fields "HEAD:$new")
            added=$(git log --format=%H --diff-filter=A "$fork..HEAD" -- ":(literal)$new" | tail -n 1)
            at_first=$(if [[ -n $added ]]; then fields "$added:$new"; fi)
            if [[ -z $before$at_first$after ]]; then continue; fi
            # A record that is merged already needs no second approval, as when its successor marks it.
            needed=$APPROVALS
            if [[ $before == "$after" ]]; then needed=0; fi
            debate verify --repo . --trust "$RUNNER_TEMP/allowed_signers" --approvals "$needed" \
              --record "./$new" < /dev/null || failed=1
          done < "$RUNNER_TEMP/changes"
          exit "$failed"
