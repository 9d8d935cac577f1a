# Shared by the scripts that build test roots. They need root on an x86-64 Debian host.

SUITE=bookworm

need_packages() {
    for package; do
        [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] && continue
        apt-get update -q
        DEBIAN_FRONTEND=noninteractive apt-get install -q -y --no-install-recommends "$@"
        return
    done
}

# The Debian mirror that this host's apt uses.
mirror() {
    ask_apt() { apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | head -n 1; }
    [ -n "$(ask_apt)" ] || apt-get update -q >&2
    ask_apt
}

# Succeeds if folder $1 was finished by today's version of the calling script.
is_built() { cmp -s "$0" "$1/built-by"; }
mark_built() { cp "$0" "$1/built-by"; }
