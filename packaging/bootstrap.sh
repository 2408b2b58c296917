#!/bin/sh
# Finds Python, or installs it on Debian and Ubuntu, and hands over to bootstrap.py, which lists the arguments.
set -eu

hand_over() {
    for python in "${PYTHON:-python3}" python3 python python3.13 python3.12 python3.11 py; do
        # Python 3.8 can run bootstrap.py, which then looks for a newer one.
        if "$python" -c 'import sys; sys.exit(sys.version_info < (3, 8))' >/dev/null 2>&1; then
            exec "$python" "$(dirname -- "$0")/bootstrap.py" "$@"
        fi
    done
}

install_python() {
    command -v apt-get >/dev/null || return 0
    sudo=
    if [ "$(id -u)" != 0 ]; then
        printf 'Python is missing. Install it with sudo apt-get? [y/N] ' >&2
        read -r answer || return 0
        case $answer in [yY] | [yY][eE][sS]) sudo=sudo ;; *) return 0 ;; esac
    fi
    $sudo apt-get -qq update >&2 </dev/null || true
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 \
        install -y --no-install-recommends python3 python3-venv >&2 </dev/null || true
}

hand_over "$@"
install_python
hand_over "$@"
echo "Annotator needs Python 3.11 or later, and none was found. Install one and run this again." >&2
exit 1
