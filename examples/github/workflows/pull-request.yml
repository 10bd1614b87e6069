# Tests what a pull request affects. It reads main's records, and cannot change them.
name: Pull request
on: [pull_request, merge_group]
permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/setup-testwake
      # Install toolchains and dependencies here.
      - run: testwake --fetch --junit junit.xml
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: junit
          path: junit.xml
