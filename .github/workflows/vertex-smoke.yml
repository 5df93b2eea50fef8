# Spends a little on real inference, so only a person starts it.
name: Vertex smoke run

on:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  smoke:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-go@4a3601121dd01d1626a1e23e37211e3254c1c06c # v6.4.0
        with:
          go-version-file: go.mod
          cache: false
      - run: go install ./cmd/forgerig
        env:
          CGO_ENABLED: "0"
      - run: scripts/install-opencode.sh
      - run: exec scripts/with-vertex-token.sh forgerig smoke vertex --agent opencode --sandbox container
        env:
          VERTEX_AI_SERVICE_ACCOUNT_KEY: ${{ secrets.VERTEX_AI_SERVICE_ACCOUNT_KEY }}
          VERTEX_AI_PROJECT_ID: ${{ vars.VERTEX_AI_PROJECT_ID }}
          VERTEX_AI_REGION: ${{ vars.VERTEX_AI_REGION }}
