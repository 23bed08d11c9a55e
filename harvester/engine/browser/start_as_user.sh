#!/bin/sh
# Playwright runs this in place of the browser when Harvester is root. See other_user.py.
set -eu

for argument; do
  case $argument in --user-data-dir=*) profile=${argument#*=} ;; esac
done
chown "$BROWSER_UID:$BROWSER_GID" "$profile"
# A working folder inside the home would stay open to the browser.
cd "$profile"
export HOME="${HOME:-$profile}" BROWSER_PROFILE="$profile"

# Playwright removes the profile too, but not when it is killed together with its worker.
exec setpriv --reuid "$BROWSER_UID" --regid "$BROWSER_GID" --clear-groups --inh-caps=-all \
  sh -c 'trap "rm -rf \"\$BROWSER_PROFILE\"" EXIT; "$@"' browser "$BROWSER_PROGRAM" "$@"
