# Runs every test, and trusts no cache.
name: Release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/setup-testwake
      # Install toolchains and dependencies here.
      - run: testwake --all --no-cache --junit junit.xml
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: junit
          path: junit.xml
