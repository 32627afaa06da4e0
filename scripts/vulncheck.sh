#!/bin/sh
# Runs govulncheck with these arguments. A finding fails; a database that cannot be reached does not. VULNDB names another.
set -eu
db=${VULNDB:-https://vuln.go.dev}

command -v curl >/dev/null || { echo "This needs curl." >&2 && exit 1; }
if ! curl --fail --silent --show-error --location --max-time 20 --output /dev/null "$db/index/db.json"; then
	echo "NOT CHECKED for vulnerabilities: $db cannot be reached." >&2
	exit 0
fi
exec go run golang.org/x/vuln/cmd/govulncheck@v1.10.0 -db "$db" "$@"
