#!/bin/bash
# Usage: door.sh USER. Exits 0 if the door opened. Needs jq and socat.
set -u
user=${1:?usage: door.sh USER}
socket=${EDGESIG_SOCKET:-/run/edgesig/verifier.sock}

open_door() { echo "Door open"; exit 0; }  # drive the lock here
refuse() { echo "Door shut"; exit 1; }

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

    case $outcome in
        match) open_door ;;
        retry) ;;
        no_match | *.NotEnrolled | *.Locked | *.Busy | *.InvalidParameter) refuse ;;
        *) break ;;
    esac
done

# Nobody was judged: the person cannot sign, or the kiosk is out of order.
"${CHECK_PIN:-check-pin}" -- "$user" && open_door
refuse
