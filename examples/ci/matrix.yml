# Copy to .github/workflows/ in a project that has wireproof as a development dependency.
name: protocol
on: [push, pull_request]
permissions:
  contents: read

jobs:
  shard:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - run: npm ci
      - uses: ./node_modules/wireproof
        # The merged report decides. It refuses to pass with a shard missing.
        continue-on-error: true
        with:
          args: mcp --explore 300
          command: node server.js
          shard: ${{ matrix.shard }}/3
      - uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: wireproof-report

  verdict:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - run: npm ci
      - uses: actions/download-artifact@v5
        with:
          pattern: shard-*
      - uses: ./node_modules/wireproof
        with:
          args: merge shard-1 shard-2 shard-3
          baseline: wireproof-baseline.json
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: wireproof-report
          path: wireproof-report
