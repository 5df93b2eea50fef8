#!/usr/bin/env bash
# Installs golangci-lint and actionlint into Go's bin folder.
set -euo pipefail

actionlint=$(sed -n 's/.*actionlint=\([0-9.]*\).*/\1/p' "$(dirname "$0")/install-clients.sh")
go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.12.2
go install "github.com/rhysd/actionlint/cmd/actionlint@v$actionlint"
