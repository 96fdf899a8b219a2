# shellcheck shell=bash
# Toolchains and the cache, for the scripts that make guests.

cache_root=${BOOTFARM_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/bootfarm}

fail() {
    echo "$*" >&2
    exit 1
}

# need PROGRAM_OR_FILE PACKAGES
# The advice includes `also_needed`, so that one installation is enough.
need() {
    command -v "$1" >/dev/null || [ -e "$1" ] ||
        fail "$1 is missing; install it with: sudo apt-get install" \
            "$(xargs -n1 <<<"$2 ${also_needed-}" | sort -u | xargs)"
}

# Sets kernel_arch, triplet, debian_arch and image.
# shellcheck disable=SC2034 # The caller reads them.
select_arch() {
    case $1 in
    armv7) set -- arm arm-linux-gnueabihf armhf zImage ;;
    aarch64) set -- arm64 aarch64-linux-gnu arm64 Image ;;
    rv64) set -- riscv riscv64-linux-gnu riscv64 Image ;;
    x86_64) set -- x86 x86_64-linux-gnu amd64 bzImage ;;
    *) fail "unknown architecture '$1'; use armv7, aarch64, rv64 or x86_64" ;;
    esac
    kernel_arch=$1 triplet=$2 debian_arch=$3 image=$4
    need "$triplet-gcc" "gcc-${triplet/_/-} libc6-dev-$debian_arch-cross"
}

# cached NAME RECIPE [ARGUMENT...]
# Prints the folder that `RECIPE FOLDER ARGUMENT...` fills, and runs the recipe only if the
# folder is not there. The key is standard input plus the recipe's text. The recipe runs in a
# scratch folder, and its result appears whole or not at all.
cached() {
    local name=$1 recipe=$2 key folder
    shift 2
    key=$({ cat && declare -f "$recipe"; } | sha256sum)
    folder=$cache_root/$name-${key:0:16}
    if [ ! -d "$folder" ]; then
        mkdir -p "$cache_root"
        (
            flock 9
            [ ! -d "$folder" ] || exit 0
            scratch=$folder.partial
            rm -rf "$scratch"
            mkdir -p "$scratch/result"
            trap 'rm -rf "$scratch"' EXIT
            cd "$scratch" || exit
            "$recipe" "$scratch/result" "$@" </dev/null >&2
            mv "$scratch/result" "$folder"
        ) 9>"$cache_root/.$name.lock"
    fi
    echo "$folder"
}

# compile_program OUTPUT SOURCE...
# Static, so that it needs nothing of the image that it runs in.
compile_program() {
    "$triplet-gcc" -static -Os -s -std=gnu11 -D_GNU_SOURCE -Wall -Wextra -Werror -o "$@"
}
