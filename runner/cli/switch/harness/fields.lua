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

---@param value any
---@param depth integer
---@return string? noun of a proxy that it is or holds
local function proxy_in(value, depth)
    if type(value) ~= "table" or fields.proxies[value] then return fields.proxies[value] end
    for _, member in next, depth > 0 and value or {} do
        local noun = proxy_in(member, depth - 1)
        if noun then return noun end
    end
end

local is_watched = {}

---@param owner any
---@param owners_name string
---@param name string
local function watch_encoder(owner, owners_name, name)
    local encode = type(owner) == "table" and rawget(owner, name)
    if type(encode) ~= "function" or is_watched[encode] then return end
    if debug.getinfo(encode, "S").what ~= "C" then return end
    owner[name] = harness.intercept(encode, function(value)
        local noun = proxy_in(value, 1)
        if noun then warn_of_walk(noun, owners_name .. "." .. name) end
    end)
    is_watched[owner[name]] = true
end

local CJSON = { cjson = true, ["cjson.safe"] = true }

watch_encoder(rawget(_G, "slurm"), "slurm", "to_json")
watch_encoder(rawget(_G, "slurm"), "slurm", "to_yaml")
for name in pairs(CJSON) do watch_encoder(package.loaded[name], name, "encode") end
if rawget(_G, "require") == require then
    _G.require = harness.intercept(require, function(name)
        if CJSON[name] then watch_encoder(select(2, pcall(require, name)), name, "encode") end
    end)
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
