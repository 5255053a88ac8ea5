-- Watches how a script uses `job` and `step`, which only look like tables.

---@type Harness
local harness = ...
local fields = {}

local SETS = "%s*=[^=]"
local STEP_FIELDS = { "job_id", "partition", "sluid" }

-- What admins know from scontrol, sacct and job_submit.lua, where spelling gives no hint.
local SYNONYMS = {
    id = "job_id", uid = "user_id", gid = "group_id", user = "user_name", job_name = "name",
    nodelist = "nodes", node_list = "nodes", hostlist = "nodes", node_count = "num_nodes",
    node_cnt = "num_nodes", state = "job_state", restart_count = "restart_cnt",
}

---Each proxy that the script was given, and what it is called.
---@type table<table, string>
fields.proxies = setmetatable({}, { __mode = "k" })

---@param noun string
---@param name string
---@param known string[]
---@param place string?
local function warn_of_unknown(noun, name, known, place)
    local meant = noun == "job" and SYNONYMS[name] or harness.part("names").nearest(name, known, 2)
    local mend = meant and "Did you mean " .. noun .. "." .. meant .. "?"
        or noun == "job" and "switch.lua(5) lists the fields."
        or "A step has only job_id, partition and sluid: pass the rest in the jobinfo."
    harness.warn("unknown-" .. noun .. "-field", place,
        noun .. "." .. string.sub(name, 1, 80) .. " does not exist, and is always nil.", mend)
end

---@param noun string
---@param use string
local function warn_of_walk(noun, use)
    harness.warn("job-is-opaque", harness.place(),
        use .. "(" .. noun .. ") finds nothing: " .. noun .. " only answers lookups by name.",
        "Copy the fields that you need into a table.")
end

local scripts_slurm = rawget(_G, "slurm")
for _, name in ipairs({ "to_json", "to_yaml" }) do
    if type(scripts_slurm) == "table" and rawget(scripts_slurm, name) == slurm[name] then
        scripts_slurm[name] = harness.intercept(slurm[name], function(value)
            if fields.proxies[value] then warn_of_walk(fields.proxies[value], "slurm." .. name) end
        end)
    end
end

---@param name string of a function
---@return string noun what its first argument is
---@return string[] known its fields
---@return table<string, boolean> is_known
local function subject_of(name)
    local noun = string.find(name, "_step_") and "step" or "job"
    local known, is_known = noun == "job" and harness.configuration.job_fields or STEP_FIELDS, {}
    for _, field in ipairs(known) do is_known[field] = true end
    return noun, known, is_known
end

---Finds unknown fields in the function's own text, and so also in lines that do not run.
---@param name string of a function that gets a job or a step
function fields.check_text(name)
    local source, value = harness.part("source"), rawget(_G, name)
    local parameter = type(value) == "function" and debug.getlocal(value, 1)
    if not parameter or not string.find(parameter, "^[%w_]+$") then return end
    local noun, known, is_known = subject_of(name)
    local word, declarations = "%f[%w_.]" .. parameter, 0
    for _, line in ipairs(source.lines_of(name)) do
        for declared in source.declared_in(line.code) do
            if declared == parameter then declarations = declarations + 1 end
        end
        if declarations > 1 or string.find(line.code, word .. SETS) then return end
        local code = string.gsub(line.code, "%.%.", " ")
        for field in string.gmatch(code, word .. "%.([%w_]+)") do
            -- A script may add fields of its own.
            is_known[field] = is_known[field] or string.find(source.code(), "%." .. field .. SETS)
            if not is_known[field] then warn_of_unknown(noun, field, known, line.place) end
        end
    end
end

---@param proxy table
function fields.watch(proxy)
    local noun, known, seen = subject_of(harness.running)
    fields.proxies[proxy] = noun

    local metatable = getmetatable(proxy)
    metatable.__index = harness.intercept(metatable.__index, function(_, name)
        if type(name) ~= "string" or seen[name] then return end
        seen[name] = true
        warn_of_unknown(noun, name, known, harness.place())
    end)
    metatable.__pairs = function(walked)
        warn_of_walk(noun, "pairs")
        return next, walked, nil
    end
end

return fields
