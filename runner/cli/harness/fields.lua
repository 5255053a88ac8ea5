-- Watches how a script uses `job` and `step`, which only look like tables.

---@type Harness
local harness = ...
local fields = {}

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
local function warn_of_unknown(noun, name, known)
    local meant = noun == "job" and SYNONYMS[name] or harness.part("names").nearest(name, known, 2)
    local mend = meant and "Did you mean " .. noun .. "." .. meant .. "?"
        or noun == "job" and "switch.lua(5) lists the fields."
        or "A step has only job_id, partition and sluid: pass the rest in the jobinfo."
    harness.warn("unknown-" .. noun .. "-field", harness.place(),
        noun .. "." .. string.sub(name, 1, 80) .. " does not exist, and is always nil.", mend)
end

---@param noun string
---@param use string
local function warn_of_walk(noun, use)
    harness.warn("job-is-opaque", harness.place(),
        use .. "(" .. noun .. ") finds nothing: " .. noun .. " only answers lookups by name.",
        "Copy the fields that you need into a table.")
end

for _, name in ipairs({ "to_json", "to_yaml" }) do
    if type(_G.slurm) == "table" and rawget(_G.slurm, name) == slurm[name] then
        _G.slurm[name] = harness.intercept(slurm[name], function(value)
            if fields.proxies[value] then warn_of_walk(fields.proxies[value], "slurm." .. name) end
        end)
    end
end

---@param proxy table
function fields.watch(proxy)
    local noun = string.find(harness.running, "_step_") and "step" or "job"
    local known = noun == "job" and harness.configuration.job_fields or STEP_FIELDS
    local seen = {}
    for _, name in ipairs(known) do seen[name] = true end
    fields.proxies[proxy] = noun

    local metatable = getmetatable(proxy)
    metatable.__index = harness.intercept(metatable.__index, function(_, name)
        if type(name) ~= "string" or seen[name] then return end
        seen[name] = true
        warn_of_unknown(noun, name, known)
    end)
    metatable.__pairs = function(walked)
        warn_of_walk(noun, "pairs")
        return next, walked, nil
    end
end

return fields
