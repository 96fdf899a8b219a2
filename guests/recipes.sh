# shellcheck shell=bash
# shellcheck disable=SC2030,SC2031 # A recipe runs inside the subshell that sets scratch.
# Toolchains, the cache and the kernel build, for the scripts that make guests.

cache_root=${BOOTFARM_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/bootfarm}
kernel_source=/usr/src/linux-source-6.12.tar.xz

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

compile_kernel() {
    local result=$1 label=$2 tool work
    shift 2
    for tool in make flex bison bc lz4 gcc; do need $tool $tool; done
    # Kbuild refuses a path with a space, which the cache's may have.
    work=$(mktemp -d /var/tmp/bootfarm-kernel.XXXXXX)
    # shellcheck disable=SC2064 # The names are wanted as they are now.
    trap "rm -rf $work ${scratch@Q}" EXIT
    echo "$label: unpacking $kernel_source"
    tar -xf "$kernel_source" -C "$work" --strip-components=1 --anchored \
        --exclude='*/drivers/gpu/drm/amd/include' --exclude='*/Documentation/devicetree'
    cat "$@" >"$work/wanted.config"
    cd "$work" || exit
    # A fixed identity makes the image, and so the fingerprint, the same on every host.
    export ARCH=$kernel_arch CROSS_COMPILE=$triplet- KBUILD_BUILD_USER=bootfarm \
        KBUILD_BUILD_HOST=guest KBUILD_BUILD_VERSION=1 KBUILD_BUILD_TIMESTAMP=2025-01-01
    unset MAKEFLAGS KBUILD_OUTPUT
    {
        make tinyconfig && scripts/kconfig/merge_config.sh -m .config wanted.config &&
            make olddefconfig
    } >build.log 2>&1 || fail "$label: configuring failed: $(tail -20 build.log)"
    echo "$label: compiling; this takes a few minutes, once"
    make -j"$(nproc)" "$image" 2>&1 | tee build.log | {
        files=0
        while read -r step _; do
            [ "$step" != CC ] || ((++files % 100)) || echo "$label: $files files compiled"
        done
    } || fail "$label: compiling failed: $(tail -20 build.log)"
    cp "arch/$kernel_arch/boot/$image" System.map "$result"
    cp .config "$result/config"
}

# build_kernel NAME CONFIG_FRAGMENT...
# Prints the folder of the selected architecture's kernel.
build_kernel() {
    local name=$1
    shift
    need $kernel_source linux-source-6.12
    {
        stat -c '%s %Y' $kernel_source
        "$triplet-gcc" --version
        cat "$@"
    } | cached "$name" compile_kernel "$name" "$@"
}

# compile_program OUTPUT SOURCE...
# Static, so that it needs nothing of the image that it runs in.
compile_program() {
    "$triplet-gcc" -static -Os -s -std=gnu11 -D_GNU_SOURCE -Wall -Wextra -Werror -o "$@"
}
