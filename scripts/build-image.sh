#!/usr/bin/env bash
# Builds an image of a static Linux forgerig and this machine's root certificates. It pulls nothing.
#
#   scripts/build-image.sh bin/forgerig forgerig
set -euo pipefail

binary=${1:?name the binary} image=${2:?name the image}
context=$(mktemp -d)
trap 'rm -rf "$context"' EXIT

mkdir -p "$context"/root/{usr/local/bin,etc/ssl/certs,tmp}
cp "$binary" "$context/root/usr/local/bin/forgerig"
cp /etc/ssl/certs/ca-certificates.crt "$context/root/etc/ssl/certs/"
chmod -R a+rX "$context/root"
chmod 1777 "$context/root/tmp"
cat >"$context/Dockerfile" <<'END'
FROM scratch
COPY root /
ENV PATH=/usr/local/bin
USER 65532:65532
ENTRYPOINT ["forgerig"]
END
docker build --quiet --tag "$image" "$context"
docker run --rm --network none "$image" --version
