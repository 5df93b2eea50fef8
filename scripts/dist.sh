#!/usr/bin/env bash
# Builds release archives into a folder, for each OS/ARCH given.
#
#   scripts/dist.sh dist linux/amd64 darwin/arm64
set -euo pipefail

mkdir -p "${1:?name the folder}"
out=$(cd "$1" && pwd)
shift
cd "$(dirname "$0")/.."
version=$(git describe --tags --always --dirty 2>/dev/null || echo devel)
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

build() { # OS ARCH OUTPUT
  CGO_ENABLED=0 GOOS=$1 GOARCH=$2 go build -o "$3" \
    -ldflags "-s -w -X github.com/forgerig/forgerig/internal/cli.release=$version" ./cmd/forgerig
}

for platform; do
  os=${platform%/*} arch=${platform#*/}
  name=forgerig-$version-$os-$arch
  mkdir "$stage/$name"
  build "$os" "$arch" "$stage/$name/"
  # The docker backend makes its images from a Linux build, which it looks for beside itself.
  [ "$os" = linux ] || build linux "$arch" "$stage/$name/forgerig-linux-$arch"
  cp -R LICENSE NOTICE README.md docs "$stage/$name/"
  if [ "$os" = windows ]; then
    (cd "$stage/$name" && git init --quiet && git add --force . && git archive --format=zip --prefix="$name/" --output="$out/$name.zip" "$(git write-tree)")
    echo "$out/$name.zip"
  else
    tar -C "$stage" -czf "$out/$name.tar.gz" "$name"
    echo "$out/$name.tar.gz"
  fi
done
