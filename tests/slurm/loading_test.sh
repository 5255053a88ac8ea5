#!/bin/bash
# shellcheck source=tests/support/shell_test.sh
source "$1/tests/support/shell_test.sh"

# usage: load DAEMON VERSION_OFFSET
load() {
    "$build_folder/tests/fake_daemon" "$1" "$2" "$build_folder/tests/auth_fake.so" \
        "$build_folder/lib/prep_sluarun.so" 2>&1 || echo refused
}

any_micro_release_is_claimed_and_no_other_major_one() {
    expect "$(load slurmd 0)" 0
    expect "$(load slurmd 3)" 3
    expect "$(load slurmd 0x103)" 0
    expect "$(load slurmd 0x10000)" 0
}

it_refuses_to_load_where_it_cannot_tell_the_daemon() {
    expect "$(load unheard-of 0)" "*refusing to load: cannot tell whether this is slurmctld*refused"
}

it_refuses_to_load_in_a_controller_that_lacks_a_symbol() {
    expect "$(load slurmctld 0)" "*refusing to load: *does not export *control_time*refused"
}

"$3"
