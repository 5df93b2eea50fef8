name: AI review

# Removing the label, closing and drafting start a run too: it cancels the one under way, and then skips.
on:
  pull_request_target:
    types: [opened, reopened, synchronize, labeled, unlabeled, ready_for_review, converted_to_draft, closed]

permissions:
  contents: read

jobs:
  review:
    uses: ./.github/workflows/review.yml
    with:
      forgerig-repository: ${{ github.repository }}
      forgerig-ref: ${{ github.event.repository.default_branch }}
      app-client-id: ${{ vars.OPENSHELL_GITHUB_APP_CLIENT_ID }}
    secrets:
      OPENSHELL_GITHUB_APP_PRIVATE_KEY: ${{ secrets.OPENSHELL_GITHUB_APP_PRIVATE_KEY }}
      VERTEX_AI_SERVICE_ACCOUNT_KEY: ${{ secrets.VERTEX_AI_SERVICE_ACCOUNT_KEY }}
