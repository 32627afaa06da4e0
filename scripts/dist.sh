#!/usr/bin/env bash
# Builds an archive in dist/ for each platform given, such as linux/arm64. `make dist` sets VERSION and LDFLAGS.
set -euo pipefail
cd "$(dirname "$0")/.."
# Static programs, and none of macOS's own files in an archive.
export CGO_ENABLED=0 COPYFILE_DISABLE=1

for platform in "$@"; do
  name=sluice-$VERSION-${platform/\//-}
  rm -rf "dist/$name"
  (
    export GOOS=${platform%/*} GOARCH=${platform#*/}
    go build -ldflags "$LDFLAGS" -o "dist/$name/" ./cmd/...
    scripts/notices.sh >"dist/$name/NOTICES"
  )
  cp LICENSE "dist/$name/"
  tar -C dist -czf "dist/$name.tar.gz" "$name"
  rm -r "dist/$name"
done

cd dist
shopt -s nullglob
shasum -a 256 "sluice-$VERSION"-{linux,darwin}-*.tar.gz | tee SHA256SUMS
