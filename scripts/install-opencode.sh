#!/usr/bin/env bash
# Installs OpenCode on an Actions runner, at the version that the scenarios drive.
set -euo pipefail

package=$(grep -o 'opencode-ai@[0-9.]*' "$(dirname "$0")/install-clients.sh")
tools=${RUNNER_TEMP:?}/opencode
npm install --no-audit --no-fund --loglevel error --prefix "$tools" "$package"
echo "$tools/node_modules/.bin" >>"${GITHUB_PATH:?}"
