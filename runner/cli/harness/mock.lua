-- Answers effects from a mock file, as sluarun-test(5) describes. Each answer is a Spy's, and
-- is nothing if the mock does not cover the effect.

---@class Rule
---@field match string?
---@field function string?
---@field times integer?
---@field hang boolean?

---@class CommandRule: Rule
---@field output string?
---@field stderr string?
---@field status integer?

---@class HttpRule: Rule
---@field status integer?
---@field headers table<string, any>?
---@field body any
---@field error string?

---@class CallRule: Rule
---@field name string
---@field returns any[]?
---@field error string?

---@class Module
---@field name string
---@field calls CallRule[]?
---@field lua string?
---@field file string?
---@field data any
---@field real boolean?

---@class Mock
---@field commands CommandRule[]
---@field files {path: string, stored: string?}[] `stored` is the copy of one that has content.
---@field modules Module[]
---@field http HttpRule[]
---@field ["empty-pools"] Rule[]

---@type Harness
local harness = ...
local configuration = harness.configuration
local covered = configuration.mock --[[@as Mock]]
local mock = {}
local effects

---Reported as well as raised, since the script may catch the error.
---@param action string
---@param subject string
---@return false, string
function mock.refuse(action, subject)
    effects.report("unmocked", action, subject)
    return false, "the mock does not cover: " .. action .. " " .. subject
end

---A name that is safe and short enough for a file.
---@param text string
---@return string path
local function in_scratch(text)
    local hash = 0xcbf29ce484222325
    for index = 1, #text do hash = (hash ~ string.byte(text, index)) * 0x100000001b3 end
    local hint = string.gsub(string.sub(text, -60), "[^%w.]", "_")
    return string.format("%s/%016x%s", configuration.scratch, hash, hint)
end

---Counts in a file, because calls share no memory and may run at once.
---@param name string
---@return integer
local function take_turn(name)
    local file <close> = assert(io.open(in_scratch(name), "a"))
    assert(file:write("."):flush())
    return file:seek("cur")
end

---@param value any
---@return any copy with the job's names in place of ${SLUID} and ${JOB_ID}
local function filled_in(value)
    if type(value) == "string" then
        local names = { SLUID = harness.job.sluid, JOB_ID = harness.job.job_id }
        return (string.gsub(value, "%${([%u_]+)}", names))
    end
    if type(value) ~= "table" then return value end
    local copy = {}
    for key, member in pairs(value) do copy[key] = filled_in(member) end
    return copy
end

---@generic R: Rule
---@param rules R[]
---@param owner string tells these rules from others
---@param text string
---@param name string?
---@return R?
local function choose(rules, owner, text, name)
    for index, rule in ipairs(rules) do
        if rule.name == name and harness.matches(filled_in(rule.match or "*"), text)
            and (rule["function"] or harness.running) == harness.running
            and (not rule.times or take_turn(owner .. " " .. index) <= rule.times) then
            return filled_in(rule)
        end
    end
end

---For what has no timeout of its own.
---@generic R: Rule
---@param rule R?
---@return R?
local function unless_it_hangs(rule)
    if rule and rule.hang then harness.hang() end
    return rule
end

-- Commands

---@param rule CommandRule
---@return true, true?, string, integer
local function ending_of(rule)
    return true, (rule.status or 0) == 0 or nil, "exit", rule.status or 0
end

---@param command string
function mock.execute(command)
    local rule = unless_it_hangs(choose(covered.commands, "command", command))
    if not rule then return end
    io.stdout:write(rule.output or ""):flush()
    io.stderr:write(rule.stderr or "")
    return ending_of(rule)
end

local pipes = setmetatable({}, { __mode = "k" })

---@param command string
function mock.popen(command)
    local rule = unless_it_hangs(choose(covered.commands, "command", command))
    if not rule then return end
    local pipe = assert(io.tmpfile())
    pipe:write(rule.output or ""):seek("set")
    io.stderr:write(rule.stderr or "")
    pipes[pipe] = rule
    return true, pipe
end

---@param file any
local function close_pipe(file)
    if not pipes[file] or io.type(file) ~= "file" then return end
    io.close(file)
    return ending_of(pipes[file])
end

local file_methods = getmetatable(io.stdout).__index
file_methods.close = harness.intercept(file_methods.close, close_pipe)
_G.io.close = harness.intercept(io.close, close_pipe)

---@param line string
function mock.exec(line)
    local rule = choose(covered.commands, "command", line)
    if not rule then return end
    if rule.hang then return true, nil, "timed out in a mock" end
    return true, { code = rule.status or 0, stdout = rule.output or "", stderr = rule.stderr or "" }
end

-- HTTP and leases

---@param line string
function mock.http(line)
    local rule = choose(covered.http, "http", line)
    if not rule then return end
    if rule.hang or rule.error then return true, nil, rule.error or "timed out in a mock" end
    local headers, body = {}, rule.body == nil and "" or rule.body
    for name, value in pairs(rule.headers or {}) do
        headers[string.lower(name)] = tostring(value)
    end
    if type(body) ~= "string" then body = slurm.to_json(body) end
    return true, { status = rule.status or 200, headers = headers, body = body }
end

---Otherwise the dry run's own pool answers.
---@param pool string
function mock.lease(pool)
    if choose(covered["empty-pools"], "pool", pool) then return true, nil end
end

-- Files

---@param path string
---@return string
local function absolute(path)
    local names = {}
    local whole = string.find(path, "^/") and path or configuration.directory .. "/" .. path
    for name in string.gmatch(whole, "[^/]+") do
        if name == ".." then
            table.remove(names)
        elseif name ~= "." then
            table.insert(names, name)
        end
    end
    return "/" .. table.concat(names, "/")
end

---@param path string
---@return string? copy
function mock.stored(path)
    local whole, is_covered = absolute(path), false
    for _, folder in ipairs({ configuration.scratch, effects.scratch }) do
        if string.sub(whole, 1, #folder + 1) == folder .. "/" then return whole end
    end
    for _, file in ipairs(covered.files) do
        if harness.matches(absolute(file.path), whole) then
            if file.stored then return file.stored end
            is_covered = true
        end
    end
    return is_covered and in_scratch(whole) or nil
end

---Answers with a file function's results, in which the copy has the name that the script used.
---@param path string
---@param copy string
local function as_if(path, copy, result, problem, number)
    if result then return true, result end
    return true, nil, path .. string.sub(problem, #copy + 1), number
end

---@param path string
---@param mode string?
function mock.open(path, mode)
    local copy = mock.stored(path)
    if not copy then return end
    local is_valid, file, problem, number = pcall(io.open, copy, mode)
    if not is_valid then return copy end
    return as_if(path, copy, file, problem, number)
end

---@param path string
function mock.remove(path)
    local copy = mock.stored(path)
    if copy then return as_if(path, copy, os.remove(copy)) end
end

---@param from string
---@param to string
function mock.rename(from, to)
    local source, target = mock.stored(from), mock.stored(to)
    if source and target then return true, os.rename(source, target) end
end

_G.os.tmpname = harness.intercept(os.tmpname, function()
    local path = in_scratch("temporary " .. take_turn("temporary"))
    assert(io.open(path, "w")):close()
    return true, path
end)

-- Modules

---@param name string
---@return string? name
function mock.load(name)
    for _, module in ipairs(covered.modules) do
        local is_below = string.sub(name, 1, #module.name + 1) == module.name .. "."
        if module.real and (name == module.name or is_below) then return name end
    end
end

---Much as in Lua source, with keys in order.
---@param value any
---@param depth integer
---@return string
local function shown(value, depth)
    if type(value) == "string" then return '"' .. value .. '"' end
    if type(value) == "number" or value == true or not value then return tostring(value) end
    if type(value) ~= "table" or depth == 0 then return type(value) end
    local elements, members = {}, {}
    for index = 1, rawlen(value) do elements[index] = shown(rawget(value, index), depth - 1) end
    for key, member in next, value do
        local name = type(key) == "string" and key or shown(key, 0)
        if not elements[key] then table.insert(members, name .. "=" .. shown(member, depth - 1)) end
    end
    table.sort(members)
    table.move(members, 1, #members, #elements + 1, elements)
    return "{" .. table.concat(elements, ", ") .. "}"
end

---Traces a call of a module's stand-in.
---@param name string
---@return string arguments
local function note_call(name, ...)
    local arguments = table.pack(...)
    for index = 1, arguments.n do arguments[index] = shown(arguments[index], 4) end
    local text = table.concat(arguments, ", ")
    effects.note("call", name .. "(" .. text .. ")")
    return text
end

---@param module Module
---@return table
local function canned(module)
    local functions = {}
    for _, entry in ipairs(module.calls) do
        local name = module.name .. "." .. entry.name
        functions[entry.name] = function(...)
            local arguments = note_call(name, ...)
            local rule = unless_it_hangs(
                choose(module.calls, "module " .. module.name, arguments, entry.name))
            if not rule then
                error(select(2, mock.refuse("call", name .. "(" .. arguments .. ")")), 2)
            end
            if rule.error then error(rule.error, 2) end
            local last = 0
            for index in pairs(rule.returns or {}) do last = math.max(last, index) end
            return table.unpack(rule.returns or {}, 1, last)
        end
    end
    return functions
end

---@param module Module
---@return any
local function written(module)
    local chunk = assert(load(module.lua, "=" .. (module.file or module.name), "t", _G))
    local stand_in = chunk(module.name, module.data)
    for key, member in next, type(stand_in) == "table" and stand_in or {} do
        if type(key) == "string" and type(member) == "function" then
            stand_in[key] = function(...)
                note_call(module.name .. "." .. key, ...)
                return member(...)
            end
        end
    end
    return stand_in
end

for index = #covered.modules, 1, -1 do
    local module = covered.modules[index]
    local make = module.calls and canned or written
    package.preload[module.name] = not module.real and function() return make(module) end or nil
end

---@param given table the effects that this mock answers
return function(given)
    effects = given
    return mock
end
