#!/bin/bash
# Takes its commands from the README itself. Those that build and test are run by .ci/run.
# shellcheck source=tests/support/shell_test.sh
source "$1/tests/support/shell_test.sh"

readme=$source_folder/README.md

without_what_varies() {
    sed -E 's/sluid s[0-9A-Z]{13}/SLUID/; s/^Job [0-9]+/JOB/; s/ in [0-9.]+ m?s$/ in TIME/'
}

the_transcript_is_what_its_command_prints() {
    ln -s "$build_folder" build
    ln -s "$source_folder/scripts" scripts
    awk '/^```/ { inside = $0 == "```console"; next } inside' "$readme" >transcript
    bash -ec "$(sed -n 's/^\$ //p' transcript)" >printed
    [[ -s printed ]] || fail "the README has no transcript"
    diff <(grep -v '^\$ ' transcript | without_what_varies) <(without_what_varies <printed)
}

# There is no cluster here to ask for a job's record.
scontrol() {
    echo '{"jobs": [{"job_id": 42, "job_state": ["COMPLETED"], "nodes": "n1", "network": "a"}]}'
}

# Starts one where the commands look for a site's.
start_supervisor() {
    export SLURM_CONF=$scratch/slurm.conf
    echo "state-dir = $scratch/state" >sluarun.conf
    sluarun serve --config sluarun.conf &
    supervisor=$!
    trap 'kill "$supervisor"; wait; rm -rf "$scratch"' EXIT
    until sluarun status &>/dev/null; do
        kill -0 "$supervisor"
        sleep 0.05
    done
}

every_command_of_the_table_succeeds() {
    cp "$source_folder"/scripts/examples/template/{switch.lua,test.yaml} .
    echo 'commands: [{match: "*"}]' >mock.yaml
    start_supervisor
    # shellcheck disable=SC2016
    mapfile -t commands < <(grep '^|' "$readme" | grep -oP '`\K[^`]*\bsluarun [^`]*(?=`)')
    ((${#commands[@]} > 0)) || fail "the README has no table of commands"
    for command in "${commands[@]//\\|/|}"; do
        eval "$command" || fail "$command"
    done
}

"$3"
