# Runs every test and replays nothing, as the backstop for every skip. It saves the records that
# pull requests go by. Keep secrets out of this job: a job without them could not use its records.
name: Main
on:
  push:
    branches: [main]
permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/setup-testwake
      - name: Drop old records
        run: find "$TESTWAKE_RECORDS" -type f -mtime +14 -delete
      # Install toolchains and dependencies here.
      - run: testwake --junit junit.xml
        env:
          TESTWAKE_REMOTE_WRITE: "1"
      # Also after a failure, which withdraws the passes that it proves wrong.
      - uses: actions/cache/save@v4
        if: ${{ !cancelled() }}
        with:
          path: ${{ env.TESTWAKE_RECORDS }}
          key: testwake-records-${{ runner.os }}-${{ github.run_id }}-${{ github.run_attempt }}
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: junit
          path: junit.xml
