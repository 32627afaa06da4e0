#!/usr/bin/env bash
# Prints the licences of all that the programs hold: Go, each linked module, and the embedded assets. GOOS and GOARCH apply.
set -euo pipefail
cd "$(dirname "$0")/.."

section() {
  printf '\n======== %s\n\n' "$1"
  cat "$2"
}

echo "Sluice's programs hold the works below. Each module's source is published under its name and version."

# Homebrew keeps Go's licence beside its root.
go_licence=$(go env GOROOT)/LICENSE
[ -f "$go_licence" ] || go_licence=$(go env GOROOT)/../LICENSE
section "Go $(go env GOVERSION)" "$go_licence"

go list -deps -f '{{if and .Module .Module.Main}}{{range .EmbedFiles}}{{$.Dir}}/{{println .}}{{end}}{{end}}' ./cmd/... |
  grep LICENSE | sort | while read -r file; do section "$(basename "$file")" "$file"; done

# A licence may stand in any folder from a package's own up to its module's.
go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}}@{{.Version}}|{{.Dir}}|{{$.Dir}}{{end}}{{end}}' ./cmd/... |
  while IFS='|' read -r module root dir; do
    found=
    while [[ $dir == "$root"* ]]; do
      for file in "$dir"/{LICENSE,LICENCE,COPYING,NOTICE,PATENTS}*; do
        [ -f "$file" ] && found=yes && echo "$module${file#"$root"}|$file"
      done
      dir=${dir%/*}
    done
    [ "$found" ] || { echo "$module has no licence file, so it may not be shipped." >&2 && exit 1; }
  done | sort -u | while IFS='|' read -r name file; do section "$name" "$file"; done
