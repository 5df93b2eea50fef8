#!/usr/bin/env bash
# Stops the review workflow, before any secret is in reach, if its caller has pointed it at code that can change
# unreviewed. This catches a mistake; it cannot stop code that is hostile already, which could replace this file.
set -euo pipefail

if [ "${FORGERIG_REPOSITORY:?}" = "${GITHUB_REPOSITORY:?}" ] && [ "${FORGERIG_REF:?}" = "${DEFAULT_BRANCH:?}" ]; then
  exit
fi
if ! [[ $FORGERIG_REF =~ ^[0-9a-f]{40}$ ]]; then
  echo "forgerig-ref must be a whole commit id, or the default branch of the caller's own repository" >&2
  exit 2
fi
