#!/usr/bin/env bash
# The review workflow's second half: turns its inputs into the settings of `forgerig review run`.
# The argument is the checkout of the caller's default branch, in which SKILL_PATH lies.
set -euo pipefail
set +x # tracing would print the key

refuse() {
  echo "$1" >&2
  exit 2
}

if [ -n "${SKILL_PATH:-}" ]; then
  checkout=$(realpath "${1:?}")
  REVIEW_SKILL=$(realpath "$checkout/$SKILL_PATH" 2>/dev/null) || REVIEW_SKILL=
  if [[ $REVIEW_SKILL != "$checkout"/* || ! -f $REVIEW_SKILL ]]; then
    refuse "skill-path must name a file inside the repository, on its default branch"
  fi
  export REVIEW_SKILL
fi

case ${REVIEW_PROVIDER:-vertex} in
vertex) exec "$(dirname "$0")/with-vertex-token.sh" forgerig review run ;;
openai) key=OPENAI_API_KEY ;;
anthropic) key=ANTHROPIC_API_KEY ;;
gemini) key=GEMINI_API_KEY ;;
*) refuse "provider must be vertex, openai, anthropic or gemini" ;;
esac
[ -n "${MODEL_API_KEY:-}" ] || refuse "the provider $REVIEW_PROVIDER needs the secret MODEL_API_KEY"
export "$key=$MODEL_API_KEY"
exec forgerig review run
