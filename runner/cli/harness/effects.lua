-- Stands between the script and each of its ways to act on the world. An effect is traced, may be
-- where a drill kills the call or has it fail, and under a mock is answered by it or refused.

---@type Harness
local harness = ...
local configuration = harness.configuration
local effects = { has_acted = false }

local LONGEST_TEXT = 16384
local HARMLESS_FILES = { ["/dev/null"] = true, ["/dev/stdout"] = true, ["/dev/stderr"] = true }

local count, requests = 0, 0

function effects.begin()
    count, requests = 0, 0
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
    count, effects.has_acted = count + 1, true
    if count == harness.trouble.kill_at then
        effects.report("killed", action, subject)
        harness.die()
    end
    if harness.trouble.is_slow and count <= 10 then harness.sleep(20) end
    if configuration.trace then effects.report("effect", action, subject) end
end

---@param result any
function effects.before_return(result)
    if not harness.trouble.kill_at then return end
    harness.report({ kind = "lost", result = result })
    harness.die()
end

local mock = configuration.mock and harness.part("mock")(effects)

---@param action string
---@param subject string
---@param answer string the mock's function
---@return any ... as a Spy
local function ask_mock(action, subject, answer, ...)
    if not mock then return end
    local decision = table.pack(mock[answer](...))
    if decision[1] == nil then return mock.refuse(action, subject) end
    return table.unpack(decision, 1, decision.n)
end

---Whether the odd-text drill's words would have their way in it. It is then not carried out.
---@param form string a function of user_text.lua
---@param subject string
---@return boolean
local function is_unsafe(form, subject, ...)
    return configuration.is_drill == true and string.find(subject, "(: ", 1, true) ~= nil
        and harness.part("user_text")[form](subject, ...)
end

-- Commands and HTTP requests

---@class Way
---@field action string
---@field original function
---@field refused fun(): any ... Its answer, as a Spy's, when the other side says no.
---@field unreachable fun(): any ... And when there is no answer.
---@field has_failed (fun(result: any): boolean)? Unset if its first result does not tell.

-- As curl does when it cannot connect. It reads first, so that a write to it never races its exit.
local function exit_seven() return "cat >/dev/null; exit 7" end

---@type table<string, Way>
local ways = {
    execute = {
        action = "run", original = os.execute, refused = exit_seven, unreachable = exit_seven,
        has_failed = function(result) return not result end,
    },
    popen = { action = "run", original = io.popen, refused = exit_seven, unreachable = exit_seven },
    exec = {
        action = "run", original = sluarun.exec,
        refused = function() return true, { code = 7, stdout = "", stderr = "in a drill" } end,
        unreachable = function() return true, nil, "timed out in a drill" end,
        has_failed = function(result) return not result or result.code ~= 0 end,
    },
    http = {
        action = "http", original = sluarun.http,
        refused = function() return true, { status = 503, headers = {}, body = "" } end,
        unreachable = function() return true, nil, "timed out in a drill" end,
        has_failed = function(result) return not result or result.status >= 400 end,
    },
}

---@param name string of a way
---@param subject string
---@param is_withheld boolean
---@return any ... as a Spy
local function request(name, subject, is_withheld, ...)
    local way, trouble = ways[name], harness.trouble
    effects.note(way.action, subject)
    requests = requests + 1
    local failure = (is_withheld or requests == trouble.fail_at) and "refused" or trouble.outage
    if failure then return way[failure]() end
    local decision = table.pack(ask_mock(way.action, subject, name, subject))
    if trouble.notes_failures and way.has_failed then
        if not mock then decision = table.pack(true, way.original(...)) end
        if decision[1] and way.has_failed(decision[2]) then harness.report({ kind = "failed" }) end
    end
    return table.unpack(decision, 1, decision.n)
end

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

for name, owner in pairs({ execute = _G.os, popen = _G.io }) do
    spy_on(owner, name, function(command)
        return request(name, command, is_unsafe("command", command), command)
    end)
end

---@param word string
---@return string
local function as_for_a_shell(word)
    if string.find(word, "^[%w_@%%+=:,./-]+$") then return word end
    return "'" .. string.gsub(word, "'", [['\'']]) .. "'"
end

_G.sluarun.exec = harness.intercept(sluarun.exec, function(...)
    local is_valid, argv = pcall(harness.check_exec, ...)
    if not is_valid then return end
    local words = {}
    for index, word in ipairs(argv) do words[index] = as_for_a_shell(word) end
    local line = table.concat(words, " ")
    return request("exec", line, is_unsafe("words", line, argv), ...)
end)

_G.sluarun.http = harness.intercept(sluarun.http, function(...)
    local is_valid, sent = pcall(harness.check_http, ...)
    if not is_valid then return end
    local line = sent.method .. " " .. sent.url
    if sent.body ~= "" then
        line = line .. " " .. string.gsub(string.sub(sent.body, 1, LONGEST_TEXT), "\n *", "")
    end
    return request("http", line, is_unsafe("request", line, sent), ...)
end)

-- Leases

spy_on(_G.sluarun, "lease", function(pool)
    effects.note("lease", pool)
    if mock then return mock.lease(pool) end
    if configuration.serving then
        return false, "a dry run could lease a number that a job of the supervisor at "
            .. configuration.serving .. " has; add --mock, or --live if that is meant"
    end
end)

spy_on(_G.sluarun, "leased", function(pool)
    if configuration.trace then effects.report("effect", "leased", pool) end
end)

-- Files

_G.sluarun.scratch = harness.intercept(sluarun.scratch, function()
    if configuration.trace then effects.report("effect", "make", "a scratch folder") end
    local is_made, folder = pcall(sluarun.scratch)
    if is_made then effects.scratch = folder end
end)

---@param path string
local function note_new_file(path)
    if not configuration.is_drill then return end
    local whole = string.find(path, "^/") and path or configuration.directory .. "/" .. path
    harness.report({ kind = "file", text = whole, place = harness.place() })
end

---@param action string
---@param subject string
---@param answer string the mock's function
---@return any ... as a Spy
local function change_file(action, subject, answer, ...)
    effects.note(action, subject)
    if is_unsafe("path", subject) then return true, nil, "not done in a drill", 1 end
    return ask_mock(action, subject, answer, ...)
end

spy_on(_G.os, "remove", function(path) return change_file("remove", path, "remove", path) end)

spy_on(_G.os, "rename", function(from, to)
    note_new_file(tostring(to))
    return change_file("rename", from .. " to " .. tostring(to), "rename", from, tostring(to))
end)

spy_on(_G.io, "open", function(path, mode)
    if HARMLESS_FILES[path] then return end
    if type(mode) == "string" and string.find(mode, "[wa+]") then
        if string.find(mode, "w") then note_new_file(path) end
        return change_file("write", path, "open", path, mode)
    end
    if mock then return mock.open(path, mode) end
end)

spy_on(_G.io, "output", function(path)
    if not HARMLESS_FILES[path] then return change_file("write", path, "stored", path) end
end)

if mock then
    for name, owner in pairs({ input = _G.io, lines = _G.io, loadfile = _G, dofile = _G }) do
        spy_on(owner, name, mock.stored)
    end
elseif configuration.is_drill then
    _G.os.tmpname = harness.intercept(os.tmpname, function()
        local path = os.tmpname()
        note_new_file(path)
        return true, path
    end)
end

-- C modules

---@param name string
---@return any ... as a Spy
local function load_library(name)
    effects.has_acted = true -- Or may do so unseen.
    return ask_mock("load", name, "load", name)
end

spy_on(package, "loadlib", load_library)

-- The third searcher looks for a C module, and the fourth for the library of a submodule's root.
for index, library_name in pairs({ [3] = ".*", [4] = "^([^.]*)%." }) do
    spy_on(package.searchers, index, function(name)
        local library = string.match(name, library_name)
        if library and package.searchpath(library, package.cpath) then return load_library(name) end
    end)
end

return effects
