# .github/workflows/replay.yml
# For runners of your own that have cltape in PATH, each labelled with its GPU's vendor.
name: Replay traces
on: [push, workflow_dispatch]
permissions:
  contents: read

jobs:
  replay:
    strategy:
      fail-fast: false
      matrix:
        gpu: [nvidia, amd]
        shard: [1, 2, 3, 4]
    runs-on: [self-hosted, "${{ matrix.gpu }}"]
    env:
      GPU: ${{ matrix.gpu }}
      SHARD: ${{ matrix.shard }}
    steps:
      - uses: actions/checkout@v4
        with:
          lfs: true
          persist-credentials: false
      # Status 125, for a shard in which nothing could be replayed, is left to merge.
      - run: >
          cltape suite traces --on "$GPU" --shard "$SHARD/4" --run "$GITHUB_RUN_ID" --db "$GPU-$SHARD.db" ||
          [ $? = 125 ]
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.gpu }}-${{ matrix.shard }}
          path: ${{ matrix.gpu }}-${{ matrix.shard }}.db

  merge:
    needs: replay
    if: ${{ !cancelled() }}
    runs-on: self-hosted
    steps:
      - run: rm -rf shards results
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: shards
          merge-multiple: true
      - run: |
          mkdir results
          cltape merge shards/*.db -o results/all.db --junit results/junit.xml --html results/matrix.html
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: results
          path: results
