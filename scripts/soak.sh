#!/usr/bin/env bash
# Runs the whole suite ROUNDS times under the race detector, in shuffled order, and fails unless every
# round passes and gives each scenario the same stable ledger.
#
#   scripts/soak.sh ROUNDS [MODULE...]     with no module, only the scenarios run
#
# SCENARIOS narrows those that are compared, to a file or a folder.
set -euo pipefail
cd "$(dirname "$0")/.."
rounds=$1
shift

out=$PWD/bin/soak
rm -rf "$out"
export CGO_ENABLED=1
go build -race -o "$out/" ./cmd/forgerig ./bench/stable

# Without the halt, a race in a scenario's own process, or in a program that is expected to fail, would go unseen.
export GORACE="halt_on_error=1 atexit_sleep_ms=0 log_path=$out/race"
trap 'cat "$out"/race.* 2>/dev/null || true' EXIT

for round in $(seq "$rounds"); do
  echo "== round $round of $rounds (at $SECONDS s)"
  # The scenarios run beside the tests, which fills the time that either spends waiting.
  "$out/forgerig" test "${SCENARIOS:-testdata}" --timeout 5m --report "$out/$round.json" >"$out/$round.log" &
  status=0
  for module in "$@"; do
    # The root's TestScenarios is those same scenarios, but with a forgerig that has no race detector.
    skip=()
    [ "$module" != . ] || skip=(-skip '^TestScenarios$')
    go -C "$module" test -race -shuffle=on -count=1 -timeout=30m "${skip[@]}" ./... || status=1
  done
  wait $! || status=1
  grep -v '^ok ' "$out/$round.log"
  [ $status = 0 ] || exit 1
  if compgen -G "$out/race.*"; then exit 1; fi
  "$out/stable" "$out/$round.json" >"$out/$round.txt"
  diff -u -F '^== ' "$out/1.txt" "$out/$round.txt"
done
echo "== $rounds rounds passed (at $SECONDS s)"
