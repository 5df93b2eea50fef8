#!/usr/bin/env bash
# Installs the peers and wrk at pinned versions, and runs the benchmark with no network but loopback.
# Needs Linux, micromamba, iproute2 and Go. The arguments go to the benchmark: see docs/benchmarks.md.
set -euo pipefail
cd "$(dirname "$0")/.."

tools=${XDG_CACHE_HOME:-$HOME/.cache}/forgerig/bench
# shellcheck source=scripts/once.sh
. scripts/once.sh
export PATH=$tools/conda/bin:$PATH
once conda micromamba create --yes --quiet --prefix "$tools/conda" --override-channels --channel conda-forge wrk=4.2.0 nodejs=24.16.0
once npm npm install --ignore-scripts --no-audit --no-fund --loglevel error --prefix "$tools" emulate@0.12.2 @copilotkit/aimock@1.44.0

CGO_ENABLED=0 go build -o bin/ ./cmd/forgerig ./bench ./bench/bare

namespaces=(--net)
[ "$(id -u)" = 0 ] || namespaces+=(--map-root-user)
exec unshare "${namespaces[@]}" sh -c 'ip link set lo up && exec "$@"' - bin/bench -peers "$tools/node_modules" "$@"
