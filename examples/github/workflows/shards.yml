# In place of pull-request.yml: up to four machines. Make `result` the required check.
name: Pull request in shards
on: [pull_request, merge_group]
permissions:
  contents: read

jobs:
  plan:
    runs-on: ubuntu-latest
    outputs:
      matrix: ${{ steps.plan.outputs.matrix }}
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/setup-testwake
        with:
          cache-name: plan
      - uses: actions/cache/restore@v4
        with:
          path: merged.json
          key: testwake-times-${{ github.run_id }}
          restore-keys: testwake-times-
      - id: plan
        run: testwake plan --fetch --shards 4 --out plan.json --timings merged.json
      - uses: actions/upload-artifact@v4
        with:
          name: plan
          path: plan.json
          overwrite: true

  shard:
    needs: plan
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.plan.outputs.matrix) }}
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/setup-testwake
        with:
          cache-name: shard-${{ matrix.index }}
      - uses: actions/download-artifact@v4
        with:
          name: plan
      # Install toolchains and dependencies here.
      - run: >-
          testwake --plan plan.json --shard ${{ matrix.shard }}
          --junit shard-${{ matrix.index }}.xml --json >shard-${{ matrix.index }}.json
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.index }}
          path: shard-${{ matrix.index }}.*
          overwrite: true

  result:
    needs: shard
    # A required check that is skipped counts as passed.
    if: ${{ always() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/setup-testwake
        with:
          cache-name: result
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: testwake merge shard-*.json --plan plan.json --json >merged.json
      - uses: actions/cache/save@v4
        with:
          path: merged.json
          key: testwake-times-${{ github.run_id }}-${{ github.run_attempt }}
