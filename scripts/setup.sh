# shellcheck shell=bash
# What the other scripts share: Debian's packages, and the build.

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
cache=${BOOTFARM_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/bootfarm}
export CCACHE_DIR=${CCACHE_DIR:-$cache/ccache} CCACHE_BASEDIR=$root
export CCACHE_SLOPPINESS=include_file_mtime,include_file_ctime

# Debian 12 has the kernel's source in its security suite, which a bare debootstrap does not list.
add_security_suite() {
    local mirror list=/etc/apt/sources.list.d/debian-security.list
    # shellcheck disable=SC2016 # The variable is apt's.
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Codename: bookworm' |
        sed -n 1p)
    [[ -n $mirror && ! -e $list ]] || return 0
    echo "adding to $list:"
    echo "deb ${mirror%/}-security bookworm-security main" | "$@" tee $list
    "$@" apt-get update -qq
}

# install_packages LIST...
# Installs what is missing of scripts/packages/LIST. A name there may be one that a package provides.
install_packages() {
    local list package present missing=() as_root=()
    present=$(dpkg-query -Wf '${db:Status-Status} ${Package}, ${Provides},\n' | grep '^installed ')
    for list in "$@"; do
        while read -r package _; do
            [[ -z $package || $package == \#* || $present == *" $package"[,\ ]* ]] ||
                missing+=("$package")
        done <"$root/scripts/packages/$list"
    done
    ((${#missing[@]})) || return 0
    echo "installing ${missing[*]}"
    [ "$EUID" = 0 ] || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq
    [[ ${missing[*]} != *linux-source* ]] || apt-cache show linux-source-6.12 &>/dev/null ||
        add_security_suite "${as_root[@]}"
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# build_in FOLDER CMAKE_FLAG [TARGET...]
build_in() {
    cmake -S "$root" -B "$root/$1" -G Ninja -DCMAKE_CXX_COMPILER_LAUNCHER=ccache "$2" \
        --log-level=WARNING
    ninja -C "$root/$1" -j"$(nproc)" "${@:3}"
}

# build [TARGET...]
build() {
    build_in build -DBOOTFARM_SANITIZE=OFF "$@"
}
