name: CI

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:
    inputs:
      stages:
        description: Stages from `.ci/run --list`, or --full
        default: --full

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-24.04
    container: debian:12
    timeout-minutes: 300
    steps:
      # Without git the checkout has no history, by which the lint finds the files that changed last.
      - run: apt-get update -qq && apt-get install -y -qq --no-install-recommends ca-certificates git
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
        uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
          micromamba-binary-path: /usr/local/bin/micromamba
      - run: .ci/run $STAGES
        env:
          STAGES: ${{ github.event_name == 'schedule' && '--full' || inputs.stages }}
