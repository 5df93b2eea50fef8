#!/usr/bin/env bash
# The body of action.yml: builds forgerig from the Action's own checkout and runs write-ci-evidence.
set -uo pipefail

finish() {
  echo "status=$1" >>"$GITHUB_OUTPUT"
  exit "$1"
}

if ! command -v go >/dev/null; then
  echo "forgerig: the Action builds itself with Go, which is not on PATH: run actions/setup-go first" >&2
  finish 2
fi

# The job's own Go settings are for its project, which may target another platform or an older Go.
forgerig="$RUNNER_TEMP/forgerig-action/forgerig$(GOOS='' go env GOEXE)"
GOOS='' GOARCH='' GOFLAGS='' GOWORK=off GOTOOLCHAIN=auto CGO_ENABLED=0 \
  go -C "$GITHUB_ACTION_PATH" build -buildvcs=false -o "$forgerig" ./cmd/forgerig || finish 2

"$forgerig" write-ci-evidence \
  --fail-on="$FAIL_ON" \
  --evidence-dir="$EVIDENCE_DIR" \
  --json-report="$JSON_REPORT" \
  --markdown-report="$MARKDOWN_REPORT" \
  --junit-report="$JUNIT_REPORT" \
  --html-report="$HTML_REPORT" \
  --html-locale="$HTML_LOCALE" \
  --append-github-step-summary="$WRITE_STEP_SUMMARY" \
  --github-annotations="$ANNOTATIONS" \
  -- "$BASELINE_REPORT" "$CURRENT_REPORT"
finish $?
