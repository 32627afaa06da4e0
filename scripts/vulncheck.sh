#!/bin/sh
# Runs govulncheck with these arguments, unless its database cannot be reached. VULNDB names another.
set -eu
db=${VULNDB:-https://vuln.go.dev}

curl --silent --show-error --max-time 20 --output /dev/null "$db/index/db.json" || case $? in
# No such proxy or host, no connection, no answer in time, or a proxy that opens no tunnel.
5 | 6 | 7 | 28 | 56)
	echo "NOT CHECKED for vulnerabilities: $db cannot be reached." >&2
	exit 0
	;;
*) exit 1 ;;
esac
exec go run golang.org/x/vuln/cmd/govulncheck@v1.10.0 -db "$db" "$@"
