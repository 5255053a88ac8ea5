#!/bin/bash
# shellcheck source=tests/support/shell_test.sh
source "$1/tests/support/shell_test.sh"
# shellcheck source=share/completion.bash
source "$source_folder/share/completion.bash"

# The real one works only at a prompt.
compopt() {
    files=no
}

# Prints what is offered for the last word, or FILES if that is left to bash.
offered() {
    COMP_WORDS=(sluarun "$@") COMP_CWORD=$# files=yes
    _sluarun sluarun "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}" || true
    if ((${#COMPREPLY[@]} == 0)) && [[ $files == yes ]]; then
        echo FILES
    else
        echo "${COMPREPLY[*]}"
    fi
}

commands_and_their_options_are_completed() {
    expect "$(offered re)" "resume reload retry reconcile"
    expect "$(offered --v)" --version
    expect "$(offered nonsense)" ""
    expect "$(offered run --job)" "--job --job-id --jobs"
    expect "$(offered retry --al)" --all
    expect "$(offered serve --max-c)" --max-calls
    for command in $(offered "" | sed 's/ --.*//'); do
        expect "$(offered "$command" --)" "--help --*"
    done
}

a_value_is_completed_as_its_option_needs() {
    expect "$(offered run "")" FILES
    expect "$(offered run --json "")" FILES
    expect "$(offered run --job "")" FILES
    expect "$(offered status --socket "")" FILES
    expect "$(offered run --timeout "")" ""
    expect "$(offered run --drain-on-failure f)" false
    expect "$(offered run --drain-on-failure = t)" true
}

the_functions_of_a_script_are_completed_without_running_it() {
    printf '%s\r\n' 'io.open("ran", "w")' 'local function slurm_local() end' \
        'function slurm_switch_job_start (job) end' >switch.lua
    expect "$(offered call switch.lua sl)" slurm_switch_job_start
    [[ ! -e ran ]] || fail "the script ran"
}

"$3"
