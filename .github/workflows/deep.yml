name: Deep sweep

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  sweep:
    runs-on: ubuntu-24.04
    timeout-minutes: 300
    strategy:
      fail-fast: false
      matrix:
        # Consecutive integers from 1. The length of the list is the number of shards.
        shard: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20]
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-go@v7
        with:
          go-version: "1.27"
      - run: go install ./cmd/agentsim
      - name: Sweep this shard
        env:
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
        shell: bash
        run: |
          mkdir results
          status=0
          agentsim sweep --deep --shard "$SHARD" --out results | tee results/sweep.txt || status=$?
          # A deep sweep samples the cells that it cannot exhaust, and is then inconclusive.
          if [[ $status == 3 ]]; then
            echo "::warning::Shard $SHARD found no violation, but did not exhaust every cell."
          else
            exit "$status"
          fi
      - name: Upload the failing scenario
        if: failure()
        uses: actions/upload-artifact@v7
        with:
          name: failures-${{ matrix.shard }}
          path: results

  random-scenarios:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-go@v7
        with:
          go-version: "1.27"
      - run: go test ./scenarios -run RandomScenarios -timeout 50m -rapid.seed=0 -rapid.checks=20000

  properties:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-go@v7
        with:
          go-version: "1.27"
      - run: go test ./sim ./fakecodex ./scenarios/{htmlreport,importer} ./host/journal -timeout 50m -rapid.seed=0 -rapid.checks=10000

  newest-agents:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-go@v7
        with:
          go-version: "1.27"
      - uses: actions/setup-node@v7
        with:
          node-version: "26"
      - name: Allow the user namespaces that isolate real agents from the network
        run: sudo sysctl --write kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/conform-newest-agents

  reference-driver:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-go@v7
        with:
          go-version: "1.27"
      - run: go install ./cmd/agentsim
      # The host's timeouts are 1 s of real time, so this test needs an otherwise idle machine.
      - run: AGENTSIM_EXECUTABLE=$(command -v agentsim) go test -parallel 4 -run TestCheckFindsBugs ./scenarios/modelhost
