# shellcheck shell=bash
# What the scripts beside this one share: the packages that each needs, and the build folder.

root=$(cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.." && pwd)
build=${SLUARUN_BUILD:-$root/build}
toolchain=/opt/sluarun-toolchain
PATH=$toolchain/bin:$PATH

build_packages=(g++ ninja-build pkg-config liblua5.4-dev nlohmann-json3-dev libcli11-dev
    libsqlite3-dev libyaml-cpp-dev libsodium-dev libcurl4-openssl-dev)
test_packages=(libgtest-dev libgmock-dev librapidcheck-dev lua5.4 lua-socket lua-cjson lua-sec
    lua-check openssl sqlite3 slurm-wlm libslurm-dev munge iproute2 libfaketime
    prometheus logrotate curl lua5.1)
lint_packages=(clang-format-22 clang-tidy-22 jq shellcheck mandoc)

# Debian 12's default Boost is too old, and from 1.86 Boost.Process is a package of its own.
# Only Debian 12's slurmdbd works with the MariaDB library beside it.
case $(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release) in
trixie) build_packages+=(libboost-dev) ;;
forky) build_packages+=(libboost-dev libboost-process-dev) ;;
*)
    build_packages+=(libboost1.81-dev)
    test_packages+=(slurmdbd mariadb-server-core mariadb-client-core)
    ;;
esac

say() {
    echo "${0##*/}: $*" >&2
}

is_installed() {
    [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$1" 2>/dev/null) =~ (^|$'\n')installed ]]
}

# Runs as root. Debian starts a service as it installs it, unless policy-rc.d forbids that, and
# enables it for the next boot.
install_without_services() (
    set -eu
    policy=/usr/sbin/policy-rc.d
    if [[ ! -e $policy ]]; then
        trap 'rm -f "$policy"' EXIT
        printf '#!/bin/sh\nexit 101\n' >"$policy"
        chmod +x "$policy"
    fi
    new_services=()
    for service in munge slurmctld slurmd slurmdbd; do
        is_installed "$service" || new_services+=("$service")
    done
    apt-get update -qq || echo "installing from the package lists that are already here" >&2
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"
    for service in "${new_services[@]}"; do
        if is_installed "$service" && command -v systemctl >/dev/null; then
            systemctl --quiet disable "$service"
            [[ ! -d /run/systemd/system ]] || systemctl stop "$service"
        fi
    done
)

# usage: need_packages PACKAGE...
need_packages() {
    local missing=() package
    if ! command -v dpkg-query >/dev/null; then
        say "this is not Debian, so assuming that you have the equivalents of: $*"
        return
    fi
    for package; do
        is_installed "$package" || missing+=("$package")
    done
    if ((${#missing[@]} == 0)); then
        return
    elif ((EUID == 0)); then
        say "installing ${missing[*]}"
        install_without_services "${missing[@]}"
    elif command -v sudo >/dev/null; then
        say "installing, with sudo, ${missing[*]}"
        sudo bash -c "$(declare -f is_installed install_without_services)
            install_without_services \"\$@\"" install "${missing[@]}"
    else
        say "there is no sudo; as root, run: apt-get install ${missing[*]}"
        exit 1
    fi
}

# usage: need_tool gcc|cmake OLDEST_VERSION VERSION_HERE
need_tool() {
    local micromamba as_root=()
    if printf '%s\n' "$2" "$3" | sort --version-sort --check=quiet; then
        return
    elif ! micromamba=$(command -v micromamba); then
        say "$1 $2 is needed, and this is ${3:-a machine without it}. Put it on the PATH, or" \
            "install micromamba, with which this script fetches it from conda-forge."
        exit 1
    fi
    ((EUID == 0)) || as_root=(sudo)
    say "installing $1 $2 in $toolchain"
    "${as_root[@]}" "$root/scripts/toolchain" "$micromamba" "$toolchain" "$1" >&2
    hash -r
}

# usage: need build|test|lint
need() {
    local packages=("${build_packages[@]}")
    [[ $1 == build ]] || packages+=("${test_packages[@]}")
    [[ $1 != lint ]] || packages+=("${lint_packages[@]}")
    need_packages "${packages[@]}"
    # Whoever names a compiler has chosen it, and CMake says if it will not do.
    [[ -n ${CXX:-} ]] || need_tool gcc 16 "$(c++ -dumpversion 2>/dev/null)"
    need_tool cmake 4.4 "$(cmake --version 2>/dev/null | sed -n 's/^cmake version //p')"
}

# usage: configure [CMAKE_OPTION...]
configure() {
    local generator=(-G Ninja)
    [[ ! -e $build/CMakeCache.txt ]] || generator=() # A folder keeps the one it was made with.
    cmake -S "$root" -B "$build" "${generator[@]}" --log-level=WARNING "$@" >&2
}

# usage: compile TARGET...
compile() {
    say "building in $build"
    cmake --build "$build" --target "$@" \
        --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" >&2
}
