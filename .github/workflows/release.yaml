name: release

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
        - {platform: linux-amd64, runner: ubuntu-22.04}
        - {platform: linux-arm64, runner: ubuntu-22.04-arm}
        - {platform: darwin-amd64, runner: macos-15-intel}
        - {platform: darwin-arm64, runner: macos-15}
        - {platform: windows-amd64, runner: windows-2022, suffix: .exe}
    runs-on: ${{ matrix.runner }}
    steps:
    - uses: actions/checkout@v4
    - run: rustup update stable --no-self-update
    - run: cargo build --release --locked
    - name: Check that the tag is the binary's version
      shell: bash
      run: test "$(target/release/kubectl-acm_provision version)" = "$GITHUB_REF_NAME"
    - uses: actions/upload-artifact@v4
      with:
        name: ${{ matrix.platform }}
        path: target/release/kubectl-acm_provision${{ matrix.suffix }}

  publish:
    needs: build
    runs-on: ubuntu-22.04
    permissions:
      contents: write
    steps:
    - uses: actions/checkout@v4
    - uses: actions/download-artifact@v4
      with:
        path: binaries
    - run: rustup update stable --no-self-update
    - name: Package
      run: |
        flags=()
        for binary in binaries/*/*; do
          chmod +x "$binary"
          platform=$(basename "$(dirname "$binary")")
          flags+=(--binary "${platform/-//}=$binary")
        done
        cargo run --locked --example package -- "${flags[@]}" \
          --base-url "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$GITHUB_REF_NAME/"
        tar -C dist -czf "dist/acm-provision-$GITHUB_REF_NAME-tanzu.tar.gz" tanzu
    - run: gh release create "$GITHUB_REF_NAME" --notes-file CHANGELOG.md dist/*.tar.gz krew/acm-provision.yaml
      env:
        GH_TOKEN: ${{ github.token }}
