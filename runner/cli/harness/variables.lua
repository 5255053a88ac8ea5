-- Notes which variables a setup changes, and which ones a later call reads without setting them.
-- Those calls have Lua states of their own, so a variable in both lists has lost its value.

---@type Harness
local harness = ...
local source = harness.part("source")
local variables = {}

-- What does not fit is compared by identity, so that a large table does not slow the call.
local MOST_ENTRIES, MOST_IN_ONE_TABLE = 10000, 1000
local room = 0

-- A concatenation, a member's name, and what stands before a single =.
local NOT_READS = { "%.%.", "[.:][%w_]+", "%f[%w_][%w_]+%s*=%f[^=]" }

---@param value any
---@param depth integer
---@return any copy
local function snapshot(value, depth)
    if type(value) ~= "table" or depth == 0 then return value end
    local copy, count = {}, 0
    for key, member in next, value do
        count, room = count + 1, room - 1
        if count > MOST_IN_ONE_TABLE or room < 0 then return value end
        copy[key] = snapshot(member, depth - 1)
    end
    return copy
end

---@param old any
---@param new any
---@param depth integer
---@return boolean
local function same(old, new, depth)
    if rawequal(old, new) or old ~= old then return true end
    if depth == 0 or type(old) ~= "table" or type(new) ~= "table" then return false end
    for key, member in next, old do
        if not same(member, rawget(new, key), depth - 1) then return false end
    end
    for key in next, new do
        if rawget(old, key) == nil then return false end
    end
    return true
end

---The script's globals, and the top-level locals that the running function names.
---@return table<string, any> values
---@return table<string, boolean> locals
local function survey()
    local values, locals, is_module = {}, {}, {}
    for _, module in next, package.loaded do
        if type(module) == "table" then is_module[module] = true end
    end
    local function note(name, value)
        local is_data = type(value) ~= "function" and not is_module[value]
        if is_data and type(name) == "string" then values[name] = value end
    end
    for name, value in next, _G do
        if _ENV[name] == nil then note(name, value) end
    end
    local running = rawget(_G, harness.running)
    for index = 1, type(running) == "function" and debug.getinfo(running, "u").nups or 0 do
        local name, value = debug.getupvalue(running, index)
        locals[name] = string.find(name, "^[%w_]+$") and name ~= "_ENV"
        if locals[name] and not rawequal(value, rawget(_G, "slurm")) then note(name, value) end
    end
    return values, locals
end

---The first line of the running function that has each name, unless it declares that name.
---@return table<string, string|false>
local function mentions()
    local places = {}
    for _, line in ipairs(source.lines_of(harness.running)) do
        for name in source.declared_in(line.code) do places[name] = places[name] or false end
        local code = line.code
        for _, noise in ipairs(NOT_READS) do code = string.gsub(code, noise, " ") end
        for name in string.gmatch(code, "[%w_]+") do
            if places[name] == nil then places[name] = line.place end
        end
    end
    return places
end

local before, unset_reads

local watcher = {
    __index = function(_, name)
        if type(name) == "string" then
            unset_reads[name] = unset_reads[name] or harness.place()
        end
    end,
}

function variables.watch()
    before, unset_reads, room = survey(), {}, MOST_ENTRIES
    for name, value in pairs(before) do before[name] = snapshot(value, 2) end
    if not debug.getmetatable(_G) then setmetatable(_G, watcher) end
end

function variables.compare()
    if not before then return end
    if debug.getmetatable(_G) == watcher then setmetatable(_G, nil) end
    local after, locals = survey()
    local is_setup = harness.running == "slurm_switch_job_start"
    local places = is_setup and {} or mentions()
    local all = {}
    for _, names in ipairs({ before, after, locals, unset_reads }) do
        for name in pairs(names) do all[name] = true end
    end
    for name in pairs(all) do
        local changed = not same(before[name], after[name], 2)
        local place = unset_reads[name] or (locals[name] or before[name] ~= nil) and places[name]
        if is_setup and changed then
            harness.report({ kind = "set", text = name })
        elseif not is_setup and not changed and place then
            harness.report({ kind = "read", text = name, place = place })
        end
    end
    before = nil
end

return variables
