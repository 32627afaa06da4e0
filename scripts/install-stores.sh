#!/bin/sh
# Installs Postgres and Redis where they are missing. Sluice runs its own copies, so it needs only the programs.
set -eu

have() { command -v "$1" >/dev/null 2>&1; }

# The same places as in internal/local/programs.go.
have_postgres() {
	have initdb && have postgres && return
	for bin in /usr/lib/postgresql/*/bin /opt/homebrew/opt/postgresql*/bin /usr/local/opt/postgresql*/bin \
		/home/linuxbrew/.linuxbrew/opt/postgresql*/bin; do
		[ -x "$bin/initdb" ] && [ -x "$bin/postgres" ] && return
	done
	return 1
}

have_redis() { have redis-server || have valkey-server; }

# Prints the packages that are missing, given their names for Postgres and Redis.
missing() {
	have_postgres || printf ' %s' "$1"
	have_redis || printf ' %s' "$2"
}

fail() {
	echo "$*" >&2
	exit 1
}

have_postgres && have_redis && exit 0

# shellcheck disable=SC2086 # Each package is a word.
if have apt-get; then
	packages=$(missing postgresql redis-server)
	by_hand="Install what is missing with: sudo apt-get update && sudo apt-get install$packages"
	sudo=
	if [ "$(id -u)" != 0 ]; then
		have sudo || fail "Install what is missing, as root, with: apt-get update && apt-get install$packages"
		sudo=sudo
	fi
	echo "Installing with ${sudo:+sudo and }apt:$packages"
	$sudo "$(dirname "$0")/apt-install.sh" --no-install-recommends $packages || fail "$by_hand"
elif have brew; then
	packages=$(missing postgresql@17 redis)
	[ "$(id -u)" != 0 ] || fail "Install what is missing, as an ordinary user, with: brew install$packages"
	echo "Installing with Homebrew:$packages"
	brew install $packages
else
	fail "Found neither apt nor Homebrew. Install these and put them on the PATH:$(missing 'Postgres (15+)' 'Redis (7+)')"
fi

[ -z "$(missing Postgres Redis)" ] || fail "Installed, but not on the PATH:$(missing Postgres Redis)"
