-- Answers on a loopback port as UFM's documentation says that UFM does, for the five requests that
-- switch.lua makes. It needs Debian's lua5.4, lua-sec and lua-cjson; ../README.md shows its use.
-- usage: lua5.4 stand-in.lua FOLDER [NODE...]
--
-- In FOLDER it reads server.pem and server.key. It writes a ufm.yaml for itself, with made-up ports
-- for the nodes and for those of a dry run, and keeps `partitions` up to date. While the file
-- `outage` is there it answers with status 503, or not at all if that file says "hangs".

local json, socket, ssl = require("cjson.safe"), require("socket"), require("ssl")

local folder = assert(arg[1], "usage: lua5.4 stand-in.lua FOLDER [NODE...]")
local TOKEN = "open-sesame"

---@type table<string, {partition: string, guids: table<string, boolean>}>
local partitions = { ["0x7fff"] = { partition = "management", guids = {} } }

---@param name string
---@param lines string[]
local function write(name, lines)
    local path = folder .. "/" .. name
    assert(assert(io.open(path .. ".new", "w")):write(table.concat(lines)):close())
    assert(os.rename(path .. ".new", path))
end

local function save()
    local lines = {}
    for pkey, found in pairs(partitions) do
        local guids = {}
        for guid in pairs(found.guids) do table.insert(guids, " " .. guid) end
        table.sort(guids)
        table.insert(lines, pkey .. " " .. found.partition .. table.concat(guids) .. "\n")
    end
    table.sort(lines)
    write("partitions", lines)
end

---@param text any
---@return string? pkey as UFM spells it, if it is one that may be changed
local function pkey_of(text)
    local number = tonumber(tostring(text):match("^0x%x+$"))
    return number and number > 0 and number < 0x7fff and ("0x%x"):format(number) or nil
end

---@type table<string, fun(data: table, last_part: string): integer, any>
local routes = {
    ["GET app/ufm_version"] = function() return 200, { ufm_release_version = "6.22.1" } end,
    ["GET resources/pkeys%?qos_conf=true"] = function()
        local listed = {}
        for pkey, found in pairs(partitions) do
            listed[pkey] = { partition = found.partition, qos_conf = { mtu_limit = 2 } }
        end
        return 200, listed
    end,
    ["POST resources/pkeys/add"] = function(data)
        local pkey = pkey_of(data.pkey)
        if not pkey or partitions[pkey] then return 400 end
        partitions[pkey] = { partition = data.partition_name or "api_pkey_" .. pkey, guids = {} }
        return 200
    end,
    ["POST resources/pkeys/"] = function(data)
        local pkey = pkey_of(data.pkey)
        if not pkey or type(data.guids) ~= "table" then return 400 end
        for _, guid in ipairs(data.guids) do
            if type(guid) ~= "string" or #guid < 16 or #guid > 20 then return 400 end
        end
        partitions[pkey] = partitions[pkey] or { partition = "api_pkey_" .. pkey, guids = {} }
        for _, guid in ipairs(data.guids) do partitions[pkey].guids[guid] = true end
        return 200
    end,
    ["DELETE resources/pkeys/(0x%x+)"] = function(_, text)
        local pkey = pkey_of(text)
        if not partitions[pkey] then return 404 end
        partitions[pkey] = nil
        return 200
    end,
}

---@param request string such as "GET app/ufm_version"
---@param headers table<string, string>
---@param body string
---@return integer status
---@return any answer
local function perform(request, headers, body)
    if headers.authorization ~= "Basic " .. TOKEN then return 401 end
    local data = headers["content-type"] == "application/json" and json.decode(body)
    for pattern, route in pairs(routes) do
        local last_part = request:match("^" .. pattern .. "$")
        if last_part then return route(type(data) == "table" and data or {}, last_part) end
    end
    return 404
end

---A client may be killed at any point, so every read can fail.
---@param client table
---@return boolean? is_left_waiting
local function serve(client)
    client:settimeout(30)
    local first_line, headers = client:dohandshake() and client:receive(), {}
    if not first_line then return end
    repeat
        local line = client:receive()
        if not line then return end
        local name, value = line:match("^(.-): (.*)")
        if name then headers[name:lower()] = value end
    until line == ""
    local length = tonumber(headers["content-length"]) or 0
    local body = length == 0 and "" or client:receive(length)
    local outage <close> = io.open(folder .. "/outage")
    if not body or outage and outage:read("l") == "hangs" then return body ~= nil end

    local status, answer = 503, nil
    if not outage then
        local request = first_line:gsub("^(%u+) /ufmRestV3/(%S*) .*", "%1 %2")
        status, answer = perform(request, headers, body)
        save()
    end
    local text = answer and json.encode(answer) or ""
    client:send(("HTTP/1.1 %d -\r\nConnection: close\r\nContent-Length: %d\r\n\r\n%s"):format(
        status, #text, text))
end

local context = assert(ssl.newcontext({
    mode = "server", protocol = "any",
    certificate = folder .. "/server.pem", key = folder .. "/server.key",
}))
local listener = assert(socket.bind("127.0.0.1", 0, 1024))

local nodes = table.move(arg, 2, #arg, 1, {})
for number = 1, 34 do table.insert(nodes, "dryrun" .. number) end
local config = { ("url: https://127.0.0.1:%d\ntoken: %s\nca_file: %s/server.pem\nguids:\n"):format(
    select(2, listener:getsockname()), TOKEN, folder) }
for index, node in ipairs(nodes) do
    table.insert(config, ("  %s: [%016d]\n"):format(node, index))
end
save()
write("ufm.yaml", config)

-- Or the collector would close them.
local left_waiting = {} -- luacheck: ignore 241
for turn = 1, math.maxinteger do
    local connection = assert(listener:accept())
    connection:setoption("tcp-nodelay", true)
    local client = assert(ssl.wrap(connection, context))
    if serve(client) then left_waiting[turn % 500] = client else client:close() end
end
