#!/bin/bash
# Usage: door.sh USER. Exits 0 if the door opened. Needs jq and socat.
set -u
user=${1:?usage: door.sh USER}
socket=${EDGESIG_SOCKET:-/run/edgesig/verifier.sock}

# One Varlink call: JSON and a NUL byte each way. With --arg, the name stays text.
call_verify() {
    jq -nj --arg user "$user" --argjson timeout "${SIGN_SECONDS:-15}" '
        {method: "io.edgesig.Verifier.Verify", parameters: {user: $user, timeout: $timeout}, more: true}
        | tojson + "\u0000"' | socat -t 360 - "UNIX-CONNECT:$socket"
}

for _ in 1 2 3; do
    outcome=
    while read -r -d '' reply; do
        outcome=$(jq -r '.error // .parameters.state' <<< "$reply")
        if [ "$outcome" = ready ]; then echo "Please sign"; fi
    done < <(call_verify)
    if [ "$outcome" != retry ]; then break; fi
done

if [ "$outcome" != match ]; then
    echo "Door shut"
    exit 1
fi
echo "Door open"  # drive the lock here
