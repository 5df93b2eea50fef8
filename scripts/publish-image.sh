#!/usr/bin/env bash
# Pushes a built image to the repository's package on ghcr.io: as "main" from main, and under a tag's own name.
set -euo pipefail
set +x # tracing would print the token

case ${GITHUB_EVENT_NAME:?}:${GITHUB_REF:?} in
push:refs/heads/main) tag=main ;;
push:refs/tags/v*) tag=${GITHUB_REF#refs/tags/} ;;
*)
  echo "only a push to main or of a version tag publishes an image" >&2
  exit 1
  ;;
esac

# A registry takes lower-case names only, and fewer characters in a tag than git does.
target=ghcr.io/$(tr '[:upper:]' '[:lower:]' <<<"${GITHUB_REPOSITORY:?}"):${tag//[^A-Za-z0-9_.-]/-}
docker login ghcr.io --username "${GITHUB_ACTOR:?}" --password-stdin <<<"${REGISTRY_TOKEN:?}"
trap 'docker logout ghcr.io' EXIT
docker tag "${1:?name the image}" "$target"
docker push "$target"
