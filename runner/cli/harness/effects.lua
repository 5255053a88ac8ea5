-- Stands between the script and each of Lua's ways to act on the world. An effect is traced, may
-- be where a drill kills the setup, and under a mock is answered by it or refused.

---@type Harness
local harness = ...
local configuration = harness.configuration
local effects = {}

local LONGEST_TEXT = 16384
local HARMLESS_FILES = { ["/dev/null"] = true, ["/dev/stdout"] = true, ["/dev/stderr"] = true }

local count = 0

---@return boolean
local function is_doomed()
    return harness.running == configuration.kill_in
end

---@param kind string
---@param action string
---@param subject string
function effects.report(kind, action, subject)
    local text = action .. " " .. string.sub(subject, 1, LONGEST_TEXT)
    harness.report({ kind = kind, text = text, place = harness.place() })
end

---@param action string
---@param subject string
function effects.note(action, subject)
    count = count + 1
    if is_doomed() and count == configuration.kill_at then
        effects.report("killed", action, subject)
        harness.die()
    end
    if configuration.trace or configuration.outage then
        effects.report("effect", action, subject)
    end
end

---@param result any
function effects.before_return(result)
    if not is_doomed() then return end
    harness.report({ kind = "lost", result = result })
    harness.die()
end

local mock = configuration.mock and harness.part("mock")(effects)

---Puts a spy on a function whose first argument is text. Lua itself refuses anything else.
---@param owner table
---@param name string|integer
---@param spy Spy
local function spy_on(owner, name, spy)
    owner[name] = harness.intercept(owner[name], function(first, ...)
        if type(first) == "string" or type(first) == "number" then
            return spy(tostring(first), ...)
        end
    end)
end

---Notes an effect, and lets the mock, if there is one, answer the call.
---@param action string
---@param subject string
---@param answer string the mock's function
---@return any ... as a Spy
local function happen(action, subject, answer, ...)
    if action ~= "load" then effects.note(action, subject) end
    if not mock then return end
    local decision = table.pack(mock[answer](...))
    if decision[1] == nil then return mock.refuse(action, subject) end
    return table.unpack(decision, 1, decision.n)
end

for name, owner in pairs({ execute = _G.os, popen = _G.io }) do
    spy_on(owner, name, function(command)
        if not configuration.outage then return happen("run", command, name, command) end
        effects.note("run", command)
        return "exit 7" -- As curl does when it cannot connect.
    end)
end
spy_on(_G.os, "remove", function(path) return happen("remove", path, "remove", path) end)

spy_on(_G.os, "rename", function(from, to)
    return happen("rename", from .. " to " .. tostring(to), "rename", from, tostring(to))
end)

spy_on(_G.io, "open", function(path, mode)
    if HARMLESS_FILES[path] then return end
    if type(mode) == "string" and string.find(mode, "[wa+]") then
        return happen("write", path, "open", path, mode)
    end
    if mock then return mock.open(path, mode) end
end)

spy_on(_G.io, "output", function(path)
    if not HARMLESS_FILES[path] then return happen("write", path, "stored", path) end
end)

spy_on(package, "loadlib", function(path) return happen("load", path, "load", path) end)

-- The third searcher looks for a C module, and the fourth for the library of a submodule's root.
for index, library_name in pairs({ [3] = ".*", [4] = "^([^.]*)%." }) do
    spy_on(package.searchers, index, function(name)
        local library = string.match(name, library_name)
        if library and package.searchpath(library, package.cpath) then
            return happen("load", name, "load", name)
        end
    end)
end

if mock then
    for name, owner in pairs({ input = _G.io, lines = _G.io, loadfile = _G, dofile = _G }) do
        spy_on(owner, name, mock.stored)
    end
end

return effects
