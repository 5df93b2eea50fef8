#!/usr/bin/env bash
# Runs the whole suite ROUNDS times under the race detector, in shuffled order, and fails unless every
# round passes and gives each scenario the same stable ledger. The logs stay in bin/soak.
#
#   scripts/soak.sh ROUNDS [MODULE...]     with no module, only the scenarios run
#
# SCENARIOS narrows those that are compared, to a file or a folder.
set -euo pipefail
cd "$(dirname "$0")/.."
rounds=$1
shift

export out=$PWD/bin/soak
rm -rf "$out"
CGO_ENABLED=1 go build -race -o "$out/" ./cmd/forgerig ./bench/stable

# Each package's tests are linked once, and not in every round as `go test` would.
jobs=(scenarios)
for module in "$@"; do
  for dir in $(go -C "$module" list -f '{{if or .TestGoFiles .XTestGoFiles}}{{.Dir}}{{end}}' ./...); do
    jobs+=("${dir#"$PWD"/}")
    CGO_ENABLED=1 go -C "$dir" test -c -race -o "$out/tests/${jobs[-1]}/${dir##*/}.test"
  done
done

run() { # ROUND JOB
  local log=$out/$1/${2//\//-}.log
  [ "$2" != scenarios ] || echo "== round $1 starts at $(date +%T)"
  if [ "$2" = scenarios ]; then
    "$out/forgerig" test "${SCENARIOS:-testdata}" --timeout 5m --report "$out/$1/report.json"
  else
    # TestScenarios in e2e is those same scenarios, but with a forgerig that has no race detector.
    local skip=
    [ "$2" != e2e ] || skip='^TestScenarios$'
    cd "$2" && "$out/tests/$2/${2##*/}.test" -test.v -test.shuffle=on -test.timeout=30m -test.skip="$skip"
  fi >"$log" 2>&1 || { echo "FAIL $2: see $log"; return 1; }
}
export -f run

# Without the halt, a race in a scenario's own process, or in a program that is expected to fail, would go unseen.
export GORACE="halt_on_error=1 atexit_sleep_ms=0 log_path=$out/race"
trap 'cat "$out"/race.* 2>/dev/null || true' EXIT

# One job more than there are cores fills the time that the others spend waiting. A failure does not
# stop the rest, so that one soak shows every test that is unreliable.
status=0
for round in $(seq "$rounds"); do
  mkdir "$out/$round"
  printf "$round %s\n" "${jobs[@]}"
done | xargs -n 2 -P $(($(getconf _NPROCESSORS_ONLN) + 1)) bash -c 'run "$@"' - || status=1
if compgen -G "$out/race.*"; then status=1; fi

for round in $(seq "$rounds"); do
  "$out/stable" "$out/$round/report.json" >"$out/$round/stable.txt"
  diff -u -F '^== ' "$out/1/stable.txt" "$out/$round/stable.txt" || status=1
done
[ $status = 0 ] && echo "== $rounds rounds passed in $SECONDS s, with the same ledgers"
