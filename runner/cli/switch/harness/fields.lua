-- Watches how a script uses `job` and `step`, which only look like tables.

---@type Harness
local harness = ...
local fields = {}

---Each proxy that the script was given, and what it is called.
---@type table<table, string>
fields.proxies = setmetatable({}, { __mode = "k" })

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

---@param proxy table
function fields.watch(proxy)
    local noun, seen = string.find(harness.running, "_step_") and "step" or "job", {}
    fields.proxies[proxy] = noun
    for _, name in ipairs(noun == "step" and harness.configuration.step_fields or {}) do
        seen[name] = true
    end

    local metatable = getmetatable(proxy)
    metatable.__index = harness.intercept(metatable.__index, function(_, name)
        if type(name) ~= "string" or seen[name] then return end
        seen[name] = true
        if noun == "job" and harness.is_job_field(name) then return end
        local lookup = noun .. "." .. string.sub(name, 1, 100)
        local place = harness.place() or harness.configuration.script
        harness.note("unknown-fields", { [lookup] = place })
    end)
    metatable.__pairs = function(walked)
        warn_of_walk(noun, "pairs")
        return next, walked, nil
    end
end

return fields
