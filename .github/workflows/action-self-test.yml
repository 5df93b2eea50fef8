# Uses the Action from this checkout. TestActionSelfTest runs the same steps locally.
name: Action self-test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  self-test:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false

      - name: Write two reports
        run: |
          echo '{"case_results": [{"case": "mint", "status": "passed"}, {"case": "review", "status": "failed"}]}' >baseline.json
          echo '{"case_results": [{"case": "mint", "status": "failed", "message": "got 401"}, {"case": "review", "status": "failed"}]}' >current.json

      - name: An old failure passes
        id: same
        uses: ./
        with:
          baseline-report: baseline.json
          current-report: baseline.json

      - name: A new failure fails
        id: worse
        continue-on-error: true
        uses: ./
        with:
          baseline-report: baseline.json
          current-report: current.json
          evidence-dir: out/it's $(touch injected)
          junit-report: out/junit.xml
          html-report: out/report.html

      - name: A missing report is bad input
        id: broken
        continue-on-error: true
        uses: ./
        with:
          baseline-report: baseline.json
          current-report: absent.json
          evidence-dir: never-written

      - name: Check the statuses and the files
        env:
          SAME: ${{ steps.same.outputs.status }} ${{ steps.same.outcome }}
          WORSE: ${{ steps.worse.outputs.status }} ${{ steps.worse.outcome }}
          BROKEN: ${{ steps.broken.outputs.status }} ${{ steps.broken.outcome }}
        run: |
          set -x
          test "$SAME" = '0 success'
          test "$WORSE" = '1 failure'
          test "$BROKEN" = '2 failure'
          test "$(cd forgerig-evidence && echo *)" = 'manifest.json summary.txt triage.json triage.md'
          grep -x 'result: pass' forgerig-evidence/summary.txt
          grep -x 'result: fail' "out/it's \$(touch injected)/summary.txt"
          grep 'type="new-failure" message="got 401"' out/junit.xml
          grep '1 new failure' out/report.html
          test ! -e injected
          test ! -e never-written
