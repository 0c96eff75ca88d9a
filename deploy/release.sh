#!/usr/bin/env bash
# Builds an archive for each system into dist, with checksums. Usage: deploy/release.sh VERSION [OS/ARCH...]
set -euo pipefail
cd "$(dirname "$0")/.."
version=${1:?give a version, such as 1.0.0}
shift
[ $# -gt 0 ] || set -- {linux,darwin,windows}/{amd64,arm64}
mkdir -p dist
stage=$(mktemp -d)
trap 'rm -r "$stage"' EXIT
for system; do
  name=glacis-$version-${system/\//-}
  binary=$stage/$name/glacis
  [[ $system != windows/* ]] || binary+=.exe
  CGO_ENABLED=0 GOOS=${system%/*} GOARCH=${system#*/} go build -trimpath -ldflags "-s -w -X glacis/internal/cli.release=$version" -o "$binary" ./cmd/glacis
  cp -r LICENSE NOTICE README.md docs "$stage/$name"
  go version -m "$binary" | awk -v version="$version" '
    BEGIN { printf "{\"bomFormat\": \"CycloneDX\", \"specVersion\": \"1.5\", \"version\": 1,\n"
            printf " \"metadata\": {\"component\": {\"type\": \"application\", \"name\": \"glacis\", \"version\": \"%s\"}},\n \"components\": [", version }
    NR == 1 { $3 = substr($2, 3); $2 = "stdlib" }
    NR == 1 || $1 == "dep" { printf "%s\n  {\"type\": \"library\", \"name\": \"%s\", \"version\": \"%s\", \"purl\": \"pkg:golang/%s@%s\"}", (NR > 1 ? "," : ""), $2, $3, $2, $3 }
    END { print "]}" }' >"$stage/$name/sbom.cdx.json"
  tar -czf "dist/$name.tar.gz" -C "$stage" "$name"
done
(cd dist && sha256sum glacis-"$version"-*.tar.gz >"glacis-$version.sha256")
