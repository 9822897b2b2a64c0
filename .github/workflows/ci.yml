name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  ci:
    runs-on: ubuntu-24.04
    # As root, .ci/run installs Debian's packages.
    container: python:3.11-bookworm
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - name: Lint, build and test
        run: |
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
          .ci/run
