#!/usr/bin/env bash
# Runs a command with a short-lived GOOGLE_VERTEX_AI_TOKEN in place of the service account's key.
#
#   scripts/with-vertex-token.sh make test-vertex-gemini-opencode
set -euo pipefail
set +x # tracing would print the token

GOOGLE_VERTEX_AI_TOKEN=$(forgerig vertex-token)
export GOOGLE_VERTEX_AI_TOKEN
unset VERTEX_AI_SERVICE_ACCOUNT_KEY GOOGLE_APPLICATION_CREDENTIALS
exec "$@"
