-- Runs in each child of a dry run before the script, and tells the command line what it sees.
-- Nothing here may change what a script does, other than by a mock or a drill's kill.

---What runner/lua/harness.cpp gives.
---@class Tools
---@field intercept fun(original: function, spy: Spy): function A stand-in for a C function.
---@field report fun(observation: table) Read by runner/cli/observations.cpp.
---@field matches fun(pattern: string, text: string): boolean
---@field hang fun()
---@field die fun()

---Sees a call's arguments first. It returns nothing to let the call go on, a string to replace
---its first argument, true and the results to answer it, or false and an error to raise.
---@alias Spy fun(...): any

---@class Configuration
---@field parts table<string, string> The bytecode of the other files in this folder.
---@field script string
---@field directory string
---@field functions string[] Those that switch.lua may define.
---@field job_fields string[]
---@field trace boolean
---@field mock Mock?
---@field scratch string? Where a mock keeps its files.
---@field kill_at integer? The setup dies before this effect, or else before it returns.

---@class Harness: Tools
---@field configuration Configuration
---@field running string The function that this call is for.

---@type Harness, Configuration
local harness, configuration = ...
harness.configuration = configuration

-- The parts get copies of the libraries, so a script that redefines one does not disturb them.
local library = {}
for name, value in pairs(_G) do
    local is_library = type(value) == "table" and value ~= _G and value ~= package
    library[name] = is_library and {} or value
    for key, member in pairs(is_library and value or {}) do library[name][key] = member end
end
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

---@param name string of a global function
---@return string
function harness.place_of(name)
    local value = rawget(_G, name)
    local found = type(value) == "function" and debug.getinfo(value, "S")
    if not found or found.linedefined <= 0 then return configuration.script end
    local file = string.match(found.source, "^@(.*)") or configuration.script
    return file .. ":" .. found.linedefined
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

local is_switch_function = {}
for _, name in ipairs(configuration.functions) do is_switch_function[name] = true end

local effects = (configuration.trace or configuration.mock or configuration.kill_at)
    and harness.part("effects")

local hooks = {}

---Before each call, and so before the top level.
---@param name string
function hooks.begin(name)
    harness.running = name
end

---After the top level. What the text shows is the same for each call, so later ones skip it.
function hooks.loaded()
    if harness.running ~= "" and harness.running ~= "slurm_switch_job_start" then return end
    harness.part("names").check_definitions()
    for _, name in ipairs(configuration.functions) do
        if string.find(name, "^slurm_switch_job_") or string.find(name, "^slurm_switch_step_") then
            harness.part("fields").check_text(name)
        end
    end
end

---@param subject table? the job or step
function hooks.calling(subject)
    if not subject or not is_switch_function[harness.running] then return end
    harness.part("fields").watch(subject)
    harness.part("variables").watch()
end

function hooks.raised()
    if parts.variables then parts.variables.compare() end
end

---@param code any
---@param second any
function hooks.returned(code, second)
    if not is_switch_function[harness.running] then return end
    if effects then effects.before_return(second) end
    hooks.raised()
    harness.part("results").check(code, second)
end

return hooks
