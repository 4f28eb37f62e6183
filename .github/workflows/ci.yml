name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    name: ${{ matrix.script }} on Python ${{ matrix.python }}
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        include:
          - { script: run, python: "3.11" }
          - { script: package, python: "3.13" }
          - { script: oldest, python: "3.10" }
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # .ci/package clones this checkout
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: bash .ci/${{ matrix.script }}
