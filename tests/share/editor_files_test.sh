#!/bin/bash
# shellcheck source=tests/support/shell_test.sh
source "$1/tests/support/shell_test.sh"

share=$build_folder/share
examples=("$source_folder"/scripts/examples/{hres,template,ufm,vni-pool})

write_faulty_script() {
    cat >faulty.lua <<'END'
---@param job slurm.Job
function slurm_switch_job_strat(job)
    if job.time_limit > 5 then return slurm.ESLURM_INVALID_JOB_ID end
    return slurm.SUCESS, { job.node_list, sluarun.hostlst }
end
END
}

# usage: fields_of CLASS
fields_of() {
    awk -v class="$1" '$1 == "---@class" { inside = $2 == class }
                       inside && $1 == "---@field" { print $2, $3 }' "$share"/luals/*.lua
}

the_annotations_name_exactly_what_a_script_finds() {
    cat >switch.lua <<'END'
local function declared(class)
    local types = {}
    for line in io.lines(class .. ".txt") do types[line:match("^%S+")] = line:match("%S+$") end
    assert(next(types), class .. " has no fields")
    return types
end

local function check(class, values)
    local types = declared(class)
    for name in pairs(values) do assert(types[name], class .. " lacks " .. name) end
    for name, wanted in pairs(types) do
        local value = values[name]
        local found = math.type(value) == "integer" and "integer" or type(value)
        local sign = ({ ["nil"] = "%?$", ["function"] = "^fun", table = "%[%]" })[found] or found
        assert(wanted:find(sign), ("%s.%s is %s"):format(class, name, found))
    end
end

function slurm_switch_job_start(job)
    check("slurm", slurm)
    check("sluarun", sluarun)
    check("slurm.Job", job)
    return slurm.SUCCESS, true
end

function slurm_switch_step_init(step)
    return pcall(check, "slurm.Step", step) and slurm.SUCCESS or slurm.ERROR
end
END
    for class in slurm sluarun slurm.Job slurm.Step; do
        fields_of "$class" >"$class.txt"
    done
    sluarun run switch.lua
}

the_manual_lists_every_job_field() {
    for type in String Integer; do
        diff <(fields_of slurm.Job | sed -nE "s/ ${type,}\??$//p") \
            <(sed -n "/^.It ${type}s$/,/^.It/p" "$source_folder/man/switch.lua.5" |
                grep -v '^\.' | grep -oE '\w+')
    done
}

luacheck_accepts_the_examples_and_finds_a_misspelling() {
    luacheck --config "$share/luacheckrc" "${examples[@]}"
    write_faulty_script
    expect "$(luacheck --config "$share/luacheckrc" --no-color faulty.lua)" \
        "*slurm_switch_job_strat*SUCESS*hostlst*Total: 3 warnings*"
}

diagnose() {
    lua-language-server --check . --checklevel Information --logpath "$scratch/log" \
        --metapath "$scratch/meta"
}

the_language_server_accepts_the_examples_and_finds_a_misspelling() {
    command -v lua-language-server || skip "lua-language-server is not installed"
    mkdir work
    cd work
    cp -r "${examples[@]}" .
    echo "{\"runtime.version\": \"Lua 5.4\", \"workspace.library\": [\"$share/luals\"]}" >.luarc.json
    expect "$(diagnose)" "*no problems found*"
    write_faulty_script
    found=$(diagnose || true)
    for mistake in lowercase-global "\`SUCESS\`" "\`node_list\`" "\`hostlst\`" "4 problems"; do
        expect "$found" "*$mistake*"
    done
}

"$3"
