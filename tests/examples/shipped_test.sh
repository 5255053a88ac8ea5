#!/bin/bash
# shellcheck source=tests/support/shell_test.sh
source "$1/tests/support/shell_test.sh"

examples=$source_folder/scripts/examples

every_example_passes_its_test_file() {
    for example in "$examples"/*/; do
        sluarun test --strict --timeout 120 "$example/test.yaml"
    done
}

# ufm needs a server, so its own tests drill it.
the_examples_survive_every_drill_without_a_warning() {
    for example in template vni-pool; do
        sluarun run --strict --drill --timeout 120 "$examples/$example/switch.lua"
    done
    for script in "$examples"/*/switch.lua "$examples"/hres/*.lua; do
        sluarun check --strict "$script"
    done
}

those_on_our_functions_have_at_most_forty_lines_of_code() {
    for example in ufm vni-pool; do
        lines=$(grep -cvE '^ *(--|$)' "$examples/$example/switch.lua")
        ((lines <= 40)) || fail "$example has $lines"
    done
}

the_template_works_under_lua_5_1() {
    cat >plugin.lua <<'END'
slurm = { SUCCESS = 0, ERROR = -1, EAGAIN = 11 }
dofile(arg[1])
local job = { job_id = 7, sluid = "s1", nodes = "n1", network = "a" }
local started, info = slurm_switch_job_start(job)
print(started, slurm_switch_step_preinit(job, info), select(2, slurm_switch_step_init(job, info)).FABRIC_NETWORK,
    slurm_switch_step_postfini(job, info), (slurm_switch_job_complete(job, info)))
END
    expect "$(lua5.1 plugin.lua "$examples/template/switch.lua" | tr '\t\n' ' ;')" \
        "create s1 --nodes=n1 --options=a;attach s1;detach s1;delete s1;0 0 s1 0 0;"
    sed 's|/bin/echo|/bin/false|' "$examples/template/switch.lua" >failing.lua
    if lua5.1 plugin.lua failing.lua; then fail "a tool that fails went unnoticed"; fi
}

"$3"
