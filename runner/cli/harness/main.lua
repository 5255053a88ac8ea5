-- Runs in each child of a dry run before the script, and tells the command line what it sees.
-- Nothing here may change what a script does, other than by a mock or a drill.

---What runner/lua/harness.cpp gives.
---@class Tools
---@field intercept fun(original: function, spy: Spy): function A stand-in for a C function.
---@field report fun(observation: table) Read by runner/cli/report/observations.cpp.
---@field matches fun(pattern: string, text: string): boolean
---@field is_job_field fun(name: string): boolean
---@field check_exec fun(argv: any, options: any): string[] Raises for bad arguments.
---@field check_http fun(request: any): {method: string, url: string, body: string} The same.
---@field sleep fun(milliseconds: integer)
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
---@field names string[] Globals, and members of them, that the script's text reads.
---@field job {sluid: string?, job_id: integer?} That of the dry run.
---@field serving string? The socket of a supervisor whose jobs a lease could harm.
---@field is_drill boolean?

---What a drill does to one call.
---@class Trouble
---@field kill_at integer? It dies before this effect, or else before it returns.
---@field outage ("refused"|"unreachable")? Each command and request fails in this way.
---@field fail_at integer? Only this one is refused.
---@field notes_failures boolean? Those that fail by themselves are reported.
---@field is_slow boolean? Each effect comes late, which widens any race.

---@class Harness: Tools
---@field configuration Configuration
---@field running string The function that this call is for.
---@field returned_at string? The place of its return.
---@field trouble Trouble
---@field job {sluid: string?, job_id: integer?} That of this call, or else of the dry run.

---@type Harness, Configuration
local harness, configuration = ...
harness.configuration = configuration

-- The parts get copies of the libraries, so a script that redefines one does not disturb them.
local library = {}
for name, value in pairs(_G) do library[name] = value end
for _, name in ipairs({ "debug", "io", "math", "os", "sluarun", "string", "table" }) do
    local copy = {}
    for key, member in pairs(library[name]) do copy[key] = member end
    library[name] = copy
end
library.slurm = { from_json = slurm.from_json, to_json = slurm.to_json, to_yaml = slurm.to_yaml }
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

local effects = harness.part("effects")

-- The hook that finds the place of a return is not the script's, which could not put it back.
_G.debug.gethook = harness.intercept(debug.gethook, function(...)
    if type((debug.gethook(...))) == "string" then return true, nil end
end)

local kind = configuration.parts[configuration.kind] and harness.part(configuration.kind)

local hooks = {}

---Before each call, and so before the top level.
---@param name string
---@param trouble Trouble?
function hooks.begin(name, trouble)
    harness.running, harness.returned_at = name, nil
    harness.trouble, harness.job = trouble or {}, configuration.job
    effects.begin()
end

---@param name string such as print or string.rep
---@return boolean
local function is_defined(name)
    local root, member = string.match(name, "^([^.]*)%.?(.*)")
    local value = rawget(_G, root)
    if member == "" then return value ~= nil or debug.getmetatable(_G) ~= nil end
    return type(value) ~= "table" or rawget(value, member) ~= nil
        or debug.getmetatable(value) ~= nil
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
    local undefined = {}
    for _, name in ipairs(configuration.names) do
        if not is_defined(name) then undefined[name] = "" end
    end
    harness.note("undefined-names", undefined)
end

---@param first any the call's first argument
function hooks.calling(first)
    if type(first) == "table" and first.sluid then harness.job = first end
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
    effects.before_return(second)
    if not kind then return end
    kind.ended()
    kind.returned(code, second)
end

return hooks
