name: Test and release

on:
  pull_request:
  push:
    branches: [main]
    tags: ["v*"]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v6
      # .ci/run needs Debian, since Ubuntu has its browsers only as snaps. The tests make namespaces
      # and mounts, and need an init that reaps orphans and a checkout that is their own user's.
      - run: >-
          docker run --rm --privileged --init --shm-size=1g --env CI=true --volume "$PWD:/source:ro"
          node:22-bookworm sh -c 'cp -r /source /relaykit && bash /relaykit/.ci/run'

  # Each target is built on its own platform, so that the file which is published has been run.
  compile:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { target: x86_64-unknown-linux-gnu, runner: ubuntu-24.04 }
          - { target: aarch64-unknown-linux-gnu, runner: ubuntu-24.04-arm }
          - { target: x86_64-apple-darwin, runner: macos-15-intel }
          - { target: aarch64-apple-darwin, runner: macos-15 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    env:
      RELAYKIT_EXE: ${{ github.workspace }}/dist/relaykit-${{ matrix.target }}
    steps:
      - uses: actions/checkout@v6
      - uses: denoland/setup-deno@v2
        with:
          deno-version: 2.9.6
      - if: runner.os == 'Linux'
        run: |
          sudo apt-get update && sudo apt-get install -y tmux socat vim zsh fish
          # Some tests make a user namespace, which Ubuntu 24.04 restricts by default.
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - if: runner.os == 'macOS'
        run: brew install tmux socat fish
      - run: deno task compile --target ${{ matrix.target }} --output "$RELAYKIT_EXE"
      # Deno signs it ad hoc, without which an arm64 Mac will not run it.
      - if: matrix.target == 'aarch64-apple-darwin'
        run: codesign --verify "$RELAYKIT_EXE"
      - name: Refuse a release built with the stand-ins for std
        run: test ! -e .cache/links
      - if: runner.os == 'Linux'
        run: deno task test tests/e2e
      # The others need what only Linux has: namespaces, procps and GNU tools.
      - if: runner.os == 'macOS'
        run: >-
          deno task test tests/terminal/macos_test.ts
          tests/e2e/{host,socket,recovery,resize,terminal_cases,inbox,casts,flows_run}_test.ts
      - uses: actions/upload-artifact@v7
        with:
          name: relaykit-${{ matrix.target }}
          path: ${{ env.RELAYKIT_EXE }}
          if-no-files-found: error

  publish:
    if: github.ref_type == 'tag'
    needs: [test, compile]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v6
      - name: Check that the tag names the version in deno.json
        run: test "$GITHUB_REF_NAME" = "v$(jq -r .version deno.json)"
      - uses: actions/download-artifact@v8
        with:
          path: dist
          merge-multiple: true
      - run: sha256sum relaykit-* > SHA256SUMS
        working-directory: dist
      - uses: denoland/setup-deno@v2
        with:
          deno-version: 2.9.6
      - name: Write the entry for the ACP registry
        run: >-
          deno run -R --no-config scripts/registry_entry.ts
          "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" dist/SHA256SUMS > dist/agent.json
      - run: gh release create "$GITHUB_REF_NAME" dist/* --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
