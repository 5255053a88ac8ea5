# shellcheck shell=bash
# Bash completion for sluarun. Commands and options are read from the program's own help.

# usage: _sluarun_offer PREFIX <WORDS
_sluarun_offer() {
    local word
    while read -r word; do
        [[ $word != "$1"* ]] || COMPREPLY+=("$word")
    done
}

_sluarun() {
    local program=${1/#\~\//$HOME/} word=$2 previous=$3 help value
    COMPREPLY=()
    if ((COMP_CWORD == 1)); then
        compopt +o default 2>/dev/null
        _sluarun_offer "$word" < <("$program" --help 2>/dev/null |
            sed -nE '/^Commands:/,/^$/s/^  ([a-z-]+) .*/\1/p; $a--help\n--version')
        return
    fi

    # Bash makes three words of --option=value.
    [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
    help=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null) || return
    value=$(awk -v option="$previous" '/^ +-/ && $1 == option && $2 ~ /^[A-Z=]+$/ { print $2 }' \
        <<<"$help")

    # Where nothing is offered, bash completes file names.
    if [[ $value == BOOL ]]; then
        _sluarun_offer "$word" <<<$'true\nfalse'
    elif [[ $value == WHICH ]]; then
        _sluarun_offer "$word" <<<$'network\nall'
    elif [[ $value ]]; then
        [[ $value =~ FILE|PATH ]] || compopt +o default 2>/dev/null
    elif [[ $word == -* ]]; then
        _sluarun_offer "$word" < <(sed -nE 's/^ +(-., *)?(--[a-z-]+).*/\2/p' <<<"$help")
    elif [[ $help == *"  FUNCTION "* && -f ${previous/#\~\//$HOME/} ]]; then
        # The script is only read: loading it would run its top level.
        _sluarun_offer "$word" < <(sed -nE 's/^function +(\w+) *\(.*/\1/p' \
            <"${previous/#\~\//$HOME/}")
    fi
}

complete -o default -F _sluarun sluarun
