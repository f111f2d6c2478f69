name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          - { os: ubuntu-24.04, name: linux-x86_64 }
          - { os: ubuntu-24.04-arm, name: linux-aarch64 }
          - { os: macos-latest, name: macos-aarch64 }
          - { os: windows-latest, name: windows-x86_64 }
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v6
      - name: Use the oldest supported Rust
        run: rustup default "$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)"
      - run: cargo build --release --locked
      - name: Hold a debate with what was built
        run: DEBATE=$PWD/target/release/debate examples/two-machines.sh
      - name: Pack it with its man pages
        env:
          PLATFORM: ${{ matrix.name }}
        run: |
          name=debate-$GITHUB_REF_NAME-$PLATFORM
          target/release/debate man --dir "$name/man1"
          cp target/release/debate README.md LICENSE "$name"
          tar -czf "$name.tar.gz" "$name"
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Build the wheel
        run: |
          pip install maturin==1.16.0
          maturin build --release --out .
      - name: Hold a debate with what the wheel installs
        run: |
          pip install --no-index git_debate-*.whl
          test "$(debate --version)" = "debate ${GITHUB_REF_NAME#v}"
          DEBATE=debate examples/two-machines.sh
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.name }}
          path: |
            debate-*.tar.gz
            git_debate-*.whl

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
        run: |
          sha256sum debate-*.tar.gz git_debate-*.whl > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes debate-*.tar.gz git_debate-*.whl SHA256SUMS
