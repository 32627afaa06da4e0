name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: true

jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          # The latest patch release, or govulncheck would report what Go has since mended.
          go-version: "1.26"
          check-latest: true
      - run: .ci/run
        env:
          # Ubuntu's AppArmor rules let only this browser set up its sandbox.
          CHROMIUM: google-chrome
