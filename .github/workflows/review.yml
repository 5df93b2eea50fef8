# Call this from pull_request_target; see docs/review.md. It never checks out or runs the pull request's code.
name: Reusable review

on:
  workflow_call:
    inputs:
      forgerig-repository:
        description: The repository that holds forgerig.
        type: string
        required: true
      forgerig-ref:
        description: A whole commit id of it, or the default branch if it is the caller's own.
        type: string
        required: true
      app-client-id:
        description: The client id of the GitHub App that posts the review.
        type: string
        required: true
      label:
        description: The label that asks for a review.
        type: string
        default: ai-review
      provider:
        description: vertex, openai, anthropic or gemini.
        type: string
        default: vertex
      model:
        description: The model, if not the provider's default.
        type: string
        default: ""
      agent:
        description: bundled or opencode.
        type: string
        default: bundled
      publish:
        description: staged or direct.
        type: string
        default: staged
      skill-path:
        description: A file of instructions on the caller's default branch.
        type: string
        default: ""
      allow-draft-reviews:
        description: Review drafts too.
        type: boolean
        default: false
    secrets:
      OPENSHELL_GITHUB_APP_PRIVATE_KEY:
        description: The App's private key, as PEM.
        required: true
      VERTEX_AI_SERVICE_ACCOUNT_KEY:
        description: A service account's JSON key, for vertex.
        required: false
      MODEL_API_KEY:
        description: The API key of any other provider.
        required: false

permissions:
  contents: read

jobs:
  review:
    # Another label's coming or going must not cancel a review.
    if: >-
      github.event_name == 'pull_request_target' &&
      (github.event.label.name == inputs.label ||
      !github.event.label && contains(github.event.pull_request.labels.*.name, inputs.label))
    runs-on: ubuntu-latest
    timeout-minutes: 15
    concurrency:
      group: ai-review-${{ github.repository }}-${{ github.event.pull_request.number }}
      cancel-in-progress: true
    env:
      REVIEW_REPOSITORY: ${{ github.repository }}
      REVIEW_PR: ${{ github.event.pull_request.number }}
      REVIEW_DIR: ${{ github.workspace }}/artifacts
      REVIEW_LABEL: ${{ inputs.label }}
      REVIEW_ALLOW_DRAFT: ${{ inputs.allow-draft-reviews }}
      GITHUB_APP_CLIENT_ID: ${{ inputs.app-client-id }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          repository: ${{ inputs.forgerig-repository }}
          ref: ${{ inputs.forgerig-ref }}
          path: forgerig
          persist-credentials: false
      - run: forgerig/scripts/check-trusted-ref.sh
        env:
          FORGERIG_REPOSITORY: ${{ inputs.forgerig-repository }}
          FORGERIG_REF: ${{ inputs.forgerig-ref }}
          DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
      - uses: actions/setup-go@4a3601121dd01d1626a1e23e37211e3254c1c06c # v6.4.0
        with:
          go-version-file: forgerig/go.mod
          # A job that holds secrets builds from no cache that another job could have written.
          cache: false
      - run: go install -C forgerig ./cmd/forgerig
        env:
          CGO_ENABLED: "0"
      - id: prepare
        run: exec forgerig review prepare
        env:
          GITHUB_APP_PRIVATE_KEY: ${{ secrets.OPENSHELL_GITHUB_APP_PRIVATE_KEY }}
      - if: steps.prepare.outputs.eligible == 'true' && inputs.skill-path != ''
        uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${{ github.event.repository.default_branch }}
          path: caller
          persist-credentials: false
      - if: steps.prepare.outputs.eligible == 'true' && inputs.agent == 'opencode'
        run: forgerig/scripts/install-opencode.sh
      # exec lets the runner's signal reach the review, which then cleans up.
      - if: steps.prepare.outputs.eligible == 'true'
        run: exec forgerig/scripts/run-review.sh caller
        env:
          REVIEW_PROVIDER: ${{ inputs.provider }}
          REVIEW_MODEL: ${{ inputs.model }}
          REVIEW_AGENT: ${{ inputs.agent }}
          REVIEW_PUBLISH: ${{ inputs.publish }}
          SKILL_PATH: ${{ inputs.skill-path }}
          GITHUB_APP_PRIVATE_KEY: ${{ secrets.OPENSHELL_GITHUB_APP_PRIVATE_KEY }}
          MODEL_API_KEY: ${{ secrets.MODEL_API_KEY }}
          VERTEX_AI_SERVICE_ACCOUNT_KEY: ${{ secrets.VERTEX_AI_SERVICE_ACCOUNT_KEY }}
          VERTEX_AI_PROJECT_ID: ${{ vars.VERTEX_AI_PROJECT_ID }}
          VERTEX_AI_REGION: ${{ vars.VERTEX_AI_REGION }}
      - if: always()
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: ai-review-pr-${{ github.event.pull_request.number }}-${{ github.run_attempt }}
          path: artifacts
          retention-days: 7
          if-no-files-found: ignore
