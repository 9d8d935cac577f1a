# Shared by the scripts that fetch from Debian. They run on a Debian host, and install what it lacks as root.

need_packages() {
    for package; do
        [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] && continue
        apt-get update -q || true  # another source's fault is no reason to stop
        DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=600 install -q -y --no-install-recommends "$@"
        return
    done
}

# The Debian mirror that this host's apt uses.
mirror() {
    ask_apt() { apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | head -n 1; }
    [ -n "$(ask_apt)" ] || apt-get update -q >&2
    ask_apt
}

# bootstrap SUITE FOLDER OPTION...
bootstrap() {
    suite=$1 folder=$2
    shift 2
    mmdebstrap --aptopt='Acquire::Retries "5"' "$@" "$suite" "$folder" "deb $(mirror) $suite main"
}

# Succeeds if folder $1 was finished by today's version of the calling script.
is_built() { cmp -s "$0" "$1/built-by"; }
mark_built() { cp "$0" "$1/built-by"; }
