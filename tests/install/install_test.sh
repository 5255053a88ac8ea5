#!/bin/bash
# Each case installs into one prefix and uses it from another, to which it was moved.
# shellcheck source=tests/support/shell_test.sh
source "$1/tests/support/shell_test.sh"

umask 022
chmod 755 "$scratch"
prefix=$scratch/moved
# By component, which leaves the manifest of a real installation alone.
for component in main slurm; do
    DESTDIR='' cmake --install "$build_folder" --prefix "$scratch/first" --component $component >log
done
mv first "$prefix"
PATH=$prefix/bin:${PATH#*:}

examples=$prefix/share/sluarun/examples
libraries=$(dirname "$(find "$prefix" -name libsluarun.a)")
mkdir -m 777 elsewhere
cd elsewhere

as_ordinary_user() {
    local switch=()
    ((EUID != 0)) || switch=(setpriv --reuid=65534 --regid=65534 --clear-groups)
    "${switch[@]}" env -u XDG_STATE_HOME HOME="$PWD" "$@"
}

# usage: expect_vni HOST...
expect_vni() {
    expect "$(as_ordinary_user "$@" "$examples/vni-pool/switch.lua")" '{*"vni":*1024*}'
}

a_moved_prefix_runs_the_example_for_an_ordinary_user() {
    expect "$(as_ordinary_user sluarun run "$examples/vni-pool/switch.lua")" "*freed vni 1024*"

    for file in share/man/man{1/sluarun.1,5/switch.lua.5} share/doc/sluarun/LICENSE \
        share/sluarun/{luacheckrc,luals/{api,tables}.lua} lib/systemd/system/sluarun.service \
        share/bash-completion/completions/sluarun share/sluarun/{alerts.yml,logrotate}; do
        [[ -s $prefix/$file ]] || fail "$file is missing"
    done
    for plugin in {prep,spank}_sluarun.so; do
        [[ ! -e $build_folder/lib/$plugin || -s $libraries/sluarun/$plugin ]] || fail "no $plugin"
    done
    # A short name such as /src would also be found in the middle of other paths.
    for folder in "$source_folder" "$scratch/first"; do
        expect "$(grep -rlP "(?<![\\w./-])\\Q$folder\\E/" "$prefix")" ""
    done
}

nothing_installed_needs_the_compilers_runtime() {
    local needed
    needed=$(find "$prefix" -type f \( -path '*/bin/*' -o -name '*.so*' \) -exec readelf -d {} +)
    expect "$needed" "*libsluarun.so*libc.so*"
    expect "$(grep -E 'NEEDED.*lib(stdc|gcc)' <<<"$needed")" ""
}

a_c_program_builds_with_pkg_config_alone() {
    export PKG_CONFIG_PATH=$libraries/pkgconfig
    read -ra flags < <(pkg-config --cflags --libs sluarun)
    cc "$source_folder/tests/install/host.c" "${flags[@]}" -o host
    expect_vni LD_LIBRARY_PATH="$libraries" ./host

    # With the static library, a program looks for the supervisor near itself.
    rm "$libraries"/libsluarun.so*
    read -ra flags < <(pkg-config --static --cflags --libs sluarun)
    cc "$source_folder/tests/install/host.c" "${flags[@]}" -o "$prefix/bin/host"
    expect_vni host
}

# usage: build_with_cmake LANGUAGE SOURCE TARGET
build_with_cmake() {
    mkdir "$3"
    cat >"$3/CMakeLists.txt" <<END
cmake_minimum_required(VERSION 4.4)
project(host $1)
find_package(sluarun 0.1 REQUIRED)
add_executable(host "$source_folder/tests/install/$2")
target_link_libraries(host PRIVATE sluarun::$3)
END
    cmake -S "$3" -B "$3/build" -G Ninja -DCMAKE_PREFIX_PATH="$prefix"
    cmake --build "$3/build"
    cp "$3/build/host" "$prefix/bin/host"
}

c_and_cxx_programs_build_with_the_cmake_package() {
    build_with_cmake C host.c sluarun
    expect_vni host
    build_with_cmake C host.c static
    expect_vni host
    build_with_cmake CXX host.cpp cxx
    expect_vni host
}

only_the_headers_that_a_host_needs_are_installed() {
    local headers=$prefix/include/sluarun
    expect "$(find "$headers" -type f | sort)" "$(
        c++ -std=c++23 -MM -I "$headers" "$source_folder/tests/install/host.cpp" |
            grep -oP "\Q$headers\E/\S+" | sort -u
    )"
}

"$3"
