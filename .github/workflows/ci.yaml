name: ci

on:
  pull_request:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: true

env:
  CARGO_INCREMENTAL: "0"

# The ignored tests need files that are not in this repository; .ci/run adds them.
jobs:
  check:
    runs-on: ubuntu-22.04
    timeout-minutes: 60
    steps:
    - uses: actions/checkout@v4
      with:
        persist-credentials: false
    - run: rustup update stable --no-self-update
    - run: cargo fmt --check
    - run: cargo check --locked
    - run: cargo clippy --locked --all-targets -- -D warnings
    - run: cargo test --locked
