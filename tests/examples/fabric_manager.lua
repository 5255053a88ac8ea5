-- The fabric manager that the pkey-rest example talks to, on a loopback port of its own choosing.
-- usage: lua5.4 fabric_manager.lua FOLDER [down]
--
-- In FOLDER it reads server.pem and server.key, and writes `url` once it is ready. It keeps
-- `partitions` up to date, one a line, and adds the name of each operation asked for to `requests`.
-- Each line of `faults`, such as "create lost", spoils the next such operation:
--
--     busy        not done; status 503
--     refused     not done; status 403
--     moved       not done; a redirect
--     garbled     not done; status 200 and an object without a list
--     lost        done, and the connection is closed
--     stalled     done, and never answered
--     late        never answered, and done at the first request after the file `catch-up` appears
--     none        done as usual

local json, socket, ssl = require("cjson"), require("socket"), require("ssl")
local unescape = require("socket.url").unescape

local folder, down = ...
local TOKEN = "Bearer open-sesame"

local function read(name)
    local file <close> = io.open(folder .. "/" .. name)
    return file and file:read("a")
end

local function write(name, text)
    local path = folder .. "/" .. name
    assert(assert(io.open(path .. ".new", "w")):write(text):close())
    assert(os.rename(path .. ".new", path))
end

local partitions = { [0x7fff] = { pkey = 0x7fff, name = "management" } }

local function save()
    local lines = {}
    for pkey, partition in pairs(partitions) do
        local hosts = table.concat(partition.hosts or {}, ",")
        if pkey ~= 0x7fff then
            table.insert(lines, ("%d %s [%s]\n"):format(pkey, partition.name, hosts))
        end
    end
    table.sort(lines)
    write("partitions", table.concat(lines))
end

local operations = {}

function operations.list()
    local list = {}
    for _, partition in pairs(partitions) do table.insert(list, partition) end
    return 200, json.encode({ partitions = list })
end

function operations.create(body)
    local partition = json.decode(body)
    if partitions[partition.pkey] then return 409 end
    partitions[partition.pkey] = partition
    return 201
end

local function named(pkey, name)
    local partition = partitions[tonumber(pkey)]
    return partition and partition.name == unescape(name) and partition
end

function operations.admit(body, pkey, name)
    local partition = named(pkey, name)
    if not partition then return 404 end
    partition.hosts = json.decode(body).hosts
    return 204
end

function operations.delete(_, pkey, name)
    if not named(pkey, name) then return 404 end
    partitions[tonumber(pkey)] = nil
    return 204
end

local routes = {
    list = "^GET /api/partitions HTTP",
    create = "^POST /api/partitions HTTP",
    admit = "^PUT /api/partitions/(%d+)/hosts%?name=(%S+) HTTP",
    delete = "^DELETE /api/partitions/(%d+)%?name=(%S+) HTTP",
}

local function take_fault(operation)
    local before, fault, after = (read("faults") or ""):match("^(.-)" .. operation .. " (%a+)(.*)")
    if fault then write("faults", before .. after) end
    return fault
end

local fault_replies = {
    busy = { 503 },
    refused = { 403 },
    moved = { 302, "", "Location: /api/partitions\r\n" },
    garbled = { 200, "{}" },
}
local unanswered, postponed = {}, {}

local function reply(client, status, body, headers)
    body = body or ""
    client:send(("HTTP/1.1 %d -\r\nContent-Length: %d\r\n%s\r\n%s"):format(
        status, #body, headers or "", body))
end

local function perform(client, operation, ...)
    local fault, arguments = take_fault(operation), { ... }
    local function work()
        local status, body = operations[operation](table.unpack(arguments))
        save()
        return status, body
    end
    if fault_replies[fault] then return reply(client, table.unpack(fault_replies[fault])) end
    if not fault or fault == "none" then return reply(client, work()) end
    if fault == "late" then table.insert(postponed, work) else work() end
    unanswered[client] = fault ~= "lost" or nil
end

-- A client may be killed at any point, so every read can fail.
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
    if not body then return end

    while read("catch-up") and #postponed > 0 do table.remove(postponed, 1)() end
    for operation, pattern in pairs(routes) do
        if first_line:find(pattern) then
            write("requests", (read("requests") or "") .. operation .. "\n")
            if headers.authorization ~= TOKEN then return reply(client, 401) end
            return perform(client, operation, body, first_line:match(pattern))
        end
    end
    reply(client, 400)
end

local context = assert(ssl.newcontext({
    mode = "server",
    protocol = "any",
    certificate = folder .. "/server.pem",
    key = folder .. "/server.key",
}))
local listener = assert(socket.tcp4())
assert(listener:bind("127.0.0.1", 0))
if not down then assert(listener:listen(1024)) end
write("url", ("https://127.0.0.1:%d/api\n"):format((select(2, listener:getsockname()))))

-- A port that is bound refuses connections, and no other program can take it.
while down do socket.sleep(60) end

while true do
    local connection = assert(listener:accept())
    connection:setoption("tcp-nodelay", true)
    local client = assert(ssl.wrap(connection, context))
    serve(client)
    if not unanswered[client] then client:close() end
end
