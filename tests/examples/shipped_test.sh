#!/bin/bash
# shellcheck source=tests/support/shell_test.sh
source "$1/tests/support/shell_test.sh"

examples=$source_folder/scripts/examples

every_example_passes_its_test_file() {
    for example in "$examples"/*/; do
        sluarun test --strict --timeout 120 "$example/test.yaml"
    done
}

# pkey-rest needs a fabric manager, so its own tests drill it.
the_examples_survive_every_drill_without_a_warning() {
    for example in template vni-pool; do
        VNI_POOL_DIR=$scratch/pool sluarun run --strict --drill --timeout 120 \
            "$examples/$example/switch.lua"
    done
}

"$3"
