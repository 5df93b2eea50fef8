#!/usr/bin/env bash
# Installs the third-party clients that the scenarios drive, at pinned versions, and prints the
# folder to put on PATH. Needs micromamba, npm and Go; PyGithub comes from Debian's packages.
#
#   export PATH="$(scripts/install-clients.sh):$PATH"
set -euo pipefail

conda_packages=(gh=2.102.0 nodejs=24.16.0 actionlint=1.7.12)
npm_packages=(opencode-ai@1.19.5 @octokit/rest@22.0.1 @octokit/auth-app@8.3.1 probot@14.3.2 @linear/sdk@104.2.0)
reviewdog=github.com/reviewdog/reviewdog/cmd/reviewdog@v0.20.3
debian_packages=(python3-github ripgrep)

tools=${FORGERIG_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/forgerig/tools}
mkdir -p "$tools/bin"

# shellcheck source=scripts/once.sh
. "$(dirname "$0")/once.sh"

once conda micromamba create --yes --quiet --prefix "$tools/conda" --override-channels --channel conda-forge "${conda_packages[@]}"
ln -sf "$tools/conda/bin/gh" "$tools/conda/bin/actionlint" "$tools/bin/"

once npm npm install --no-audit --no-fund --loglevel error --prefix "$tools" "${npm_packages[@]}"
ln -sf "$(readlink -f "$tools/node_modules/.bin/opencode")" "$tools/bin/opencode"

# client-node is Node 24, and client-system-node the machine's own. Both can import the packages above.
node_wrapper() {
  printf '#!/bin/sh\n[ -e node_modules ] || ln -s %q node_modules\nexec %q "$@"\n' "$tools/node_modules" "$2" >"$tools/bin/$1"
  chmod +x "$tools/bin/$1"
}
node_wrapper client-node "$tools/conda/bin/node"
node_wrapper client-system-node "$(node -p process.execPath)"

"$(dirname "$0")/apt-install.sh" "${debian_packages[@]}" >&2
ln -sf /usr/bin/python3 "$tools/bin/client-python"

once reviewdog env GOBIN="$tools/bin" go install "$reviewdog"

# Its own go.mod pins githubv4.
go build -C "$(dirname "$0")/../testdata/clients/client-githubv4" -o "$tools/bin/client-githubv4" . >&2

echo "$tools/bin"
