# shellcheck shell=bash
# The start of a test in bash, which ends by calling the case that it was asked for: "$3".
# usage of such a test: FILE SOURCE_FOLDER BUILD_FOLDER CASE
set -euo pipefail

# shellcheck disable=SC2034
source_folder=$1 build_folder=$2
PATH=$build_folder/bin:$PATH

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

fail() {
    echo "failed: $*" >&2
    exit 1
}

skip() {
    echo "skipped: $*" >&2
    exit 77
}

# usage: expect TEXT PATTERN
expect() {
    # shellcheck disable=SC2053
    [[ $1 == $2 ]] || fail "expected '$2', got '$1'"
}
