-- Runs in each child of a dry run before the script, and tells the command line what it sees.
-- Nothing here may change what a script does, other than by a mock or a drill.

---What runner/lua/harness.cpp gives.
---@class Tools
---@field intercept fun(original: function, spy: Spy): function A stand-in for a C function.
---@field report fun(observation: table) Read by runner/cli/report/observations.cpp.
---@field matches fun(pattern: string, text: string): boolean
---@field is_job_field fun(name: string): boolean
---@field hang fun()
---@field die fun()

---Sees a call's arguments first. It returns nothing to let the call go on, a string to replace
---its first argument, true and the results to answer it, or false and an error to raise.
---@alias Spy fun(...): any

---@class Configuration
---@field parts table<string, string> The bytecode of the other files that can be wanted.
---@field script string
---@field directory string
---@field kind string The kind of script, whose part of that name, if any, watches its calls.
---@field functions string[] Those of the kind, beginning with the first that a job meets.
---@field step_fields string[]? For a switch.lua.
---@field trace boolean
---@field mock Mock?
---@field scratch string? Where a mock keeps its files.
---@field kill_in string? A function that a drill kills.
---@field kill_at integer? It dies before this effect, or else before it returns.
---@field outage boolean? A drill has every command fail.

---@class Harness: Tools
---@field configuration Configuration
---@field running string The function that this call is for.
---@field returned_at string? The place of its return.

---@type Harness, Configuration
local harness, configuration = ...
harness.configuration = configuration

-- The parts get copies of the libraries, so a script that redefines one does not disturb them.
local library = {}
for name, value in pairs(_G) do library[name] = value end
for _, name in ipairs({ "debug", "io", "math", "os", "string", "table" }) do
    local copy = {}
    for key, member in pairs(library[name]) do copy[key] = member end
    library[name] = copy
end
library.slurm = { to_json = slurm.to_json, to_yaml = slurm.to_yaml }
local _ENV = library -- luacheck: ignore 211

local parts = {}

---@param name string
---@return table
function harness.part(name)
    if not parts[name] then
        parts[name] = assert(load(configuration.parts[name], "=harness", "b", library))(harness)
    end
    return parts[name]
end

---The innermost line of the script, or failing that of one of its modules.
---@return string?
function harness.place()
    local fallback
    for level = 2, 40 do
        local frame = debug.getinfo(level, "Sl")
        if not frame then break end
        if frame.currentline > 0 and string.sub(frame.source, 1, 1) == "@" then
            local place = string.sub(frame.source, 2) .. ":" .. frame.currentline
            if frame.source == "@" .. configuration.script then return place end
            fallback = fallback or place
        end
    end
    return fallback
end

---Where the running function returned, or else where it begins.
---@return string
function harness.place_of_result()
    if harness.returned_at then return harness.returned_at end
    local value = rawget(_G, harness.running)
    local found = type(value) == "function" and debug.getinfo(value, "S")
    if not found or found.linedefined <= 0 then return configuration.script end
    local file = string.match(found.source, "^@(.*)") or configuration.script
    return file .. ":" .. found.linedefined
end

---@param kind string
---@param notes table<string, string>
function harness.note(kind, notes)
    if next(notes) then harness.report({ kind = kind, notes = notes }) end
end

local warned = {}

---@param id string
---@param place string?
---@param text string
---@param mend string
function harness.warn(id, place, text, mend)
    place = place or configuration.script
    if warned[place .. text] then return end
    warned[place .. text] = true
    harness.report({ kind = "warning", id = id, place = place, text = text, mend = mend })
end

---@param id string
---@param text string
---@param mend string
function harness.warn_of_result(id, text, mend)
    harness.warn(id, harness.place_of_result(), text, mend)
end

local is_known = {}
for _, name in ipairs(configuration.functions) do is_known[name] = true end

local effects = configuration.parts.effects and harness.part("effects")

-- The hook that finds the place of a return is not the script's, which could not put it back.
_G.debug.gethook = harness.intercept(debug.gethook, function(...)
    if type((debug.gethook(...))) == "string" then return true, nil end
end)

local kind = configuration.parts[configuration.kind] and harness.part(configuration.kind)

local hooks = {}

---Before each call, and so before the top level.
---@param name string
function hooks.begin(name)
    harness.running, harness.returned_at = name, nil
end

---After the top level, which leaves the same for each call, so later ones skip this.
function hooks.loaded()
    if harness.running ~= "" and harness.running ~= configuration.functions[1] then return end
    local types = {}
    for name in pairs(is_known) do
        local value = rawget(_G, name)
        local is_callable = type(value) == "function" or (debug.getmetatable(value) or {}).__call
        if value ~= nil and not is_callable then types[name] = type(value) end
    end
    harness.note("non-functions", types)
end

---@param first any the call's first argument
function hooks.calling(first)
    if kind and is_known[harness.running] then kind.calling(first) end
end

---In the outermost function of a call, as it returns.
function hooks.returning()
    harness.returned_at = harness.place()
end

function hooks.raised()
    if kind then kind.ended() end
end

---@param code any
---@param second any
function hooks.returned(code, second)
    if not is_known[harness.running] then return end
    if effects then effects.before_return(second) end
    if not kind then return end
    kind.ended()
    kind.returned(code, second)
end

return hooks
