#!/bin/sh
# Runs `apt-get install` with these arguments, as root, and leaves no server running.
#
# Debian's packages start a system-wide server, now and at each boot. A policy file holds back the first, and
# systemctl the second. A policy that is already there is the administrator's, and stays.
set -eu

policy=/usr/sbin/policy-rc.d
if [ ! -e $policy ]; then
	trap 'rm -f $policy' EXIT
	trap 'exit 1' HUP INT TERM
	printf '#!/bin/sh\nexit 101\n' >$policy
	chmod 755 $policy
fi
apt-get update -qq || echo "Going on with the package lists that are already here." >&2
DEBIAN_FRONTEND=noninteractive apt-get install -qq -y "$@"
for name; do
	systemctl disable --quiet -- "$name" 2>/dev/null || true # Not every argument names a server.
done
