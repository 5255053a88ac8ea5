#!/bin/bash
# Input at each stated limit works, and one byte or host more is refused by the limit's name, all
# in a gigabyte of address space.
# shellcheck source=tests/support/shell_test.sh
source "$(dirname "$0")/../support/shell_test.sh"

ulimit -v $((1 << 20)) -t 60
mebibyte=$((1 << 20))
echo 'function slurm_switch_job_start() return 0 end' >switch.lua

# usage: pad FILE SIZE
pad() {
    local size
    size=$(stat -c %s "$1")
    head -c $(($2 - size)) /dev/zero | tr '\0' ' ' >>"$1"
}

works() {
    sluarun "$@" --timeout 60 >said 2>&1 || fail "$(head -c 2000 said)"
}

# usage: refused TEXT ARGUMENT...
refused() {
    ! sluarun "${@:2}" --timeout 60 >said 2>&1 || fail "accepted: ${*:2}"
    expect "$(tr -s '\n ' ' ' <said)" "*$1*"
}

# usage: returning LUA_EXPRESSION
returning() {
    echo "function slurm_switch_job_start() return 0, $1 end" >switch.lua
}

Script() {
    pad switch.lua $((16 * mebibyte))
    works run switch.lua
    echo >>switch.lua
    refused '16 MiB' run switch.lua
}

SettingsFile() {
    echo 'retries = 1' >sluarun.conf
    pad sluarun.conf "$mebibyte"
    works run switch.lua --config sluarun.conf
    echo >>sluarun.conf
    refused '1 MiB' run switch.lua --config sluarun.conf
}

Jobinfo() {
    # A tag and a length take five bytes.
    returning "('x'):rep((4 << 20) - 5)"
    works run switch.lua
    returning "('x'):rep((4 << 20) - 4)"
    refused 'limit of 4 MiB' run switch.lua
    returning "{('x'):rep(32768):byte(1, -1)}"
    works run switch.lua
    returning "{('x'):rep(32769):byte(1, -1)}"
    refused 'more than 32768 entries' run switch.lua
}

Hostlist() {
    returning "#sluarun.hostlist('r[1-16]n[0-65535]')"
    works run switch.lua
    expect "$(<said)" '*1048576*'
    returning "#sluarun.hostlist('r[1-16]n[0-65535],login')"
    refused 'limit of 1048576 hosts' run switch.lua
}

Request() {
    # usage: job_of BYTES, spread over four fields since one may have only 4 MiB.
    job_of() {
        printf '{"job_id": 1, "network": "test"'
        for field in name comment account features; do
            printf ', "%s": "' "$field"
            head -c $(($1 / 4 - 2)) /dev/zero | tr '\0' x
            printf '"'
        done
        echo '}'
    }
    job_of $((16 * mebibyte - 1024)) >job.json
    works run switch.lua --job job.json
    job_of $((16 * mebibyte)) >job.json
    refused 'limit of 16 MiB' run switch.lua --job job.json
}

JobFile() {
    truncate -s $((256 * mebibyte + 1)) job.json
    refused '256 MiB' run switch.lua --job job.json
    refused '256 MiB' run switch.lua --job - </dev/zero
}

JobList() {
    sluarun serve --script switch.lua --state-dir state 2>log &
    trap 'kill $! && wait; rm -rf "$scratch"' EXIT
    until sluarun status --state-dir state >said 2>&1; do
        kill -0 $! || fail "$(<log)"
    done
    list_of() { seq -s , -f '{"job_id":%.0f}' "$1" | sed 's/.*/[&]/' >jobs.json; }
    list_of 500000
    sluarun reconcile --state-dir state --job jobs.json
    list_of 500001
    expect "$(sluarun reconcile --state-dir state --job jobs.json 2>&1)" '*limit of 500000 jobs*'
}

"$3"
