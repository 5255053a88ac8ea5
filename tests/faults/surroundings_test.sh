#!/bin/bash
# When the machine fails a service: it says why, loses no run, and recovers once the cause is gone.
arguments=("$@")
# shellcheck source=tests/support/shell_test.sh
source "$(dirname "$0")/../support/shell_test.sh"

install -m 644 "$source_folder/tests/faults/site.lua" switch.lua
mkdir fabric
wrapper=() # What the programs under test are run through.
service=
trap '[[ -z $service ]] || stop; cd /; ! mountpoint -q "$scratch/state" || umount -l "$scratch/state"
    rm -rf "$scratch"' EXIT

eventually() {
    local deadline=$((SECONDS + 30))
    until "$@" >/dev/null 2>&1; do
        ((SECONDS < deadline)) || fail "never true: $*; the log is: $(<log)"
        sleep 0.01
    done
}

logged() { eventually grep -q "$1" log; }
ask() { "${wrapper[@]}" sluarun "$@" --state-dir state; }
start() { ask start --job-id "$1" --set network=test "${@:2}"; }
complete() { ask complete --job-id "$1"; }
fabric() { (cd fabric && echo *); }
open_runs() { ask status --json | grep -o '"state"' | wc -l; }
fork_server() { tr -d ' ' <"/proc/$service/task/$service/children"; }

serve() {
    "${wrapper[@]}" sluarun serve --script switch.lua --state-dir state --timeout 60 "$@" 2>>log &
    service=$!
    eventually ask status
}

# usage: stop [SIGNAL]
stop() {
    kill "-${1:-TERM}" "$service"
    wait "$service" || true
    service=
}

# usage: refused PATTERN COMMAND...
refused() {
    local said
    ! said=$("${@:2}" 2>&1) || fail "not refused: ${*:2}"
    expect "$(tr -s '\n ' ' ' <<<"$said")" "*$1*"
}

# The runs of these jobs, and no others, outlive a crash and are then torn down.
nothing_is_lost() {
    stop KILL
    serve
    expect "$(open_runs)" $#
    for job; do
        complete "$job"
    done
    expect "$(fabric)" '\*'
}

# Programs in the scratch folder, where a test may replace them and any user may run them.
use_own_programs() {
    mkdir bin
    cp "$build_folder"/bin/sluarun{,-supervisor,-forkserver} bin
    PATH=$scratch/bin:$PATH
}

# usage: calls_wait_out PID RESOURCE LIMIT MESSAGE
calls_wait_out() {
    local before requests=()
    before=$("${wrapper[@]}" prlimit --pid "$1" "--$2" --output SOFT --noheadings --raw)
    "${wrapper[@]}" prlimit --pid "$1" "--$2=$3:"
    [[ $1 != "$service" ]] || kill -KILL "$(fork_server)"
    # More calls than there are children forked ahead of need.
    for job in 2 3 4; do
        start "$job" &
        requests+=($!)
    done
    complete 1 &
    requests+=($!)
    logged "$4"
    "${wrapper[@]}" prlimit --pid "$1" "--$2=$before:"
    for request in "${requests[@]}"; do
        wait "$request"
    done
    expect "$(fabric)" '2 3 4'
    nothing_is_lost 2 3 4
}

serve_without_privilege() {
    if ((EUID == 0)); then
        use_own_programs
        chown -R 65534 .
        wrapper=(setpriv --reuid 65534 --regid 65534 --clear-groups)
    fi
    serve
    start 1
}

CallsWaitUntilAChildCanBeForked() {
    serve_without_privilege
    calls_wait_out "$(fork_server)" nproc 1 'cannot fork: Resource temporarily unavailable'
}

CallsWaitUntilAForkServerCanBeStarted() {
    serve_without_privilege
    calls_wait_out "$service" nproc 1 'cannot start the fork server: Resource temporarily'
}

HostsWaitUntilThereAreDescriptors() {
    serve
    start 1
    calls_wait_out "$service" nofile 4 'Too many open files'
}

AJournalThatCannotBeWrittenIsRefusedAtTheStart() {
    serve_without_privilege
    stop
    chmod 400 state/journal.db
    refused 'journal.db: it is read-only' ask serve --script switch.lua
    chmod 000 state/journal.db
    refused 'journal.db: Permission denied' ask serve --script switch.lua
    chmod 600 state/journal.db
    serve
    nothing_is_lost 1
}

fill_disk() {
    refused 'No space left' dd if=/dev/zero of=state/filler bs=4k oflag=append conv=notrunc
}

AFullDiskStopsSetupsButNotTeardowns() {
    if [[ -z ${OWN_MOUNTS:-} ]]; then
        unshare --map-root-user --mount true || skip "this user cannot make a mount namespace"
        OWN_MOUNTS=1 unshare --map-root-user --mount bash "$0" "${arguments[@]}"
        return
    fi
    mkdir state
    mount -t tmpfs -o size=1m,mode=700 tmpfs state
    fill_disk
    refused 'disk is full' ask serve --script switch.lua
    rm state/filler
    serve
    for job in 1 2 3; do
        start "$job"
    done

    # A jobinfo that does not fit is never handed out, and its run is torn down.
    refused 'disk is full' start 4 --set name=large
    logged 'disk is full'
    eventually test ! -e fabric/4
    logged 'can be written again'

    # After a clean stop no room is left over in the write-ahead log.
    stop
    fill_disk
    serve
    for job in 5 6; do
        refused 'disk is full' start "$job"
        expect "$(ask status --json)" '*disk is full*'
    done
    complete 1
    expect "$(fabric)" '2 3'

    : >log
    rm state/filler
    logged 'can be written again'
    start 7
    nothing_is_lost 2 3 7
}

# usage: clock_jumps OFFSET
clock_jumps() {
    local library=(/usr/lib*/{,*/}faketime/libfaketimeMT.so.1)
    mapfile -t library < <(ls "${library[@]}" 2>/dev/null)
    ((${#library[@]} > 0)) || skip "libfaketime is not installed"
    echo +0 >offset
    wrapper=(env "LD_PRELOAD=${library[0]}" "FAKETIME_TIMESTAMP_FILE=$scratch/offset"
        FAKETIME_NO_CACHE=1 FAKETIME_DONT_FAKE_MONOTONIC=1 NO_FAKE_STAT=1)
    without_jobs() { echo '[]' | ask reconcile --job - --apply; }

    serve --orphan-grace 3600
    start 1
    expect "$(without_jobs)" '*suspect*'
    start 2 --set name=slow &
    local slow=$!
    eventually test -e fabric/2

    echo "$1" >offset.new
    mv offset.new offset
    # Neither the call's deadline nor the orphan's grace has come any nearer.
    expect "$(without_jobs)" '*suspect*'
    touch go
    wait "$slow"
    expect "$(fabric)" '1 2'

    echo 'slurm.log_info("edited")' >>switch.lua
    start 3
    logged edited
    local day
    day=$("${wrapper[@]}" date +%F)
    [[ $day != "$(date +%F)" ]] || fail "the clock has not jumped"
    nothing_is_lost 1 2 3
}

TheClockJumpsForward() { clock_jumps +400d; }

TheClockJumpsBack() {
    echo '[]' >stale.json
    clock_jumps -400d
    refused 'in the future' ask reconcile --job stale.json --apply
}

AnUpgradeTakesEffectAtTheNextStart() {
    use_own_programs
    serve
    start 1
    mv bin/sluarun-{supervisor,forkserver} .
    kill -KILL "$(fork_server)"
    logged 'the fork server has died'
    start 2

    stop
    mv sluarun-supervisor bin
    refused 'bin/sluarun-forkserver: No such file' ask serve --script switch.lua
    mv sluarun-forkserver bin
    serve
    nothing_is_lost 1 2
}

ASecondSupervisorGetsTheStateOnlyAfterTheFirst() {
    serve
    start 1
    refused 'another supervisor is using the state-dir' ask serve --script switch.lua
    start 2
    nothing_is_lost 1 2
}

"$3"
