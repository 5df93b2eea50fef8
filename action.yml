name: forgerig CI evidence
description: Compare a test report with its baseline, write the evidence, and fail the step on a regression.
branding:
  icon: check-square
  color: blue

inputs:
  baseline-report:
    description: The report to compare with, from `forgerig test --report` or `go test -json`.
    required: true
  current-report:
    description: The report of this run.
    required: true
  fail-on:
    description: new-failures, any-failures or never.
    default: new-failures
  evidence-dir:
    description: The folder for manifest.json, summary.txt, triage.json and triage.md.
    default: forgerig-evidence
  json-report:
    description: A file for another copy of triage.json.
    default: ""
  markdown-report:
    description: A file for another copy of triage.md.
    default: ""
  junit-report:
    description: A file for JUnit XML.
    default: ""
  html-report:
    description: A file for the HTML page.
    default: ""
  html-locale:
    description: The language of the HTML page, en or ko.
    default: en
  write-step-summary:
    description: Whether to add the verdict to the job's summary, true or false.
    default: "true"
  annotations:
    description: Whether to mark the failing script lines, true or false.
    default: "true"

outputs:
  status:
    description: 0 if the policy passes, 1 if it fails, 2 for bad input.
    value: ${{ steps.evidence.outputs.status }}

runs:
  using: composite
  steps:
    # Inputs travel in the environment, so that none is ever read as shell text.
    - id: evidence
      shell: bash
      env:
        BASELINE_REPORT: ${{ inputs.baseline-report }}
        CURRENT_REPORT: ${{ inputs.current-report }}
        FAIL_ON: ${{ inputs.fail-on }}
        EVIDENCE_DIR: ${{ inputs.evidence-dir }}
        JSON_REPORT: ${{ inputs.json-report }}
        MARKDOWN_REPORT: ${{ inputs.markdown-report }}
        JUNIT_REPORT: ${{ inputs.junit-report }}
        HTML_REPORT: ${{ inputs.html-report }}
        HTML_LOCALE: ${{ inputs.html-locale }}
        WRITE_STEP_SUMMARY: ${{ inputs.write-step-summary }}
        ANNOTATIONS: ${{ inputs.annotations }}
      run: bash "$GITHUB_ACTION_PATH/scripts/action.sh"
