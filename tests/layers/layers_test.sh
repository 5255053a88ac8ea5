#!/bin/bash
# shellcheck source=tests/support/shell_test.sh
source "$1/tests/support/shell_test.sh"

the_source_keeps_to_its_layout() {
    "$source_folder/scripts/layers"
}

# usage: expect_breach FILE ADDED_LINE COMPLAINT
expect_breach() {
    local complaints
    echo "$2" >>"$1"
    if complaints=$("$source_folder/scripts/layers" . 2>&1); then
        fail "it passed with this in $1: $2"
    fi
    expect "$complaints" "$3"
    cp "$source_folder/$1" "$1"
}

each_kind_of_breach_is_named() {
    cp -r "$source_folder"/{protocol,client,runner,docs} .
    expect_breach protocol/base/text.cpp '#include "client/client.hpp"' '*text.cpp may not include*'
    expect_breach runner/supervisor/calls/dispatcher.cpp \
        '#include "protocol/kinds/hres/prep.hpp"' '*dispatcher.cpp may not include*'
    expect_breach client/client.hpp '#include "client/core/link.hpp"' '*loop*client/core*'
    expect_breach runner/cli/harness/main.lua 'slurm_switch_job_start()' '*main.lua:*job_start*'
    expect_breach client/core/link.cpp 'class Sweeper {};' 'two classes are named Sweeper'
}

"$3"
