-- Notes which variables a setup changes, and which ones a later call leaves as they were.
-- Those calls have Lua states of their own, so one that reads such a variable has lost its value.

---@type Harness
local harness = ...
local variables = {}

-- What does not fit is compared by identity, so that a large table does not slow the call.
local MOST_ENTRIES, MOST_IN_ONE_TABLE = 10000, 1000
local room = 0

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
        if name ~= "_ENV" and type(value) ~= "function" then
            locals[name] = true
            if not rawequal(value, rawget(_G, "slurm")) then note(name, value) end
        end
    end
    return values, locals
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
    local notes = {}
    for _, names in ipairs({ before, after, locals, unset_reads }) do
        for name in pairs(names) do
            if not notes[name] and same(before[name], after[name], 2) ~= is_setup
                and string.find(name, "^[%w_]+$") then
                notes[name] = unset_reads[name] or ""
            end
        end
    end
    harness.note(is_setup and "set" or "unchanged", notes)
    before = nil
end

return variables
