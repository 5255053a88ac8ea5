-- Gives every job its own InfiniBand partition key, through a fabric manager's REST interface.
--
-- The controller needs LuaSocket, LuaSec and a folder, /etc/slurm/pkey-rest or $PKEY_REST_DIR, with
--
--     url       such as https://fabric.example.org/api
--     token     the bearer token, which only SlurmUser may read
--     ca.pem    the authority that signed the manager's certificate
--
-- The interface is no vendor's. Fit these four requests to yours, and keep their conditions:
--
--     GET    /partitions                     200 {"partitions": [{"pkey", "name", "hosts"}...]}
--     POST   /partitions                     201, or 409 if the key is taken
--     PUT    /partitions/KEY/hosts?name=N    204 \ or 404 unless KEY exists
--     DELETE /partitions/KEY?name=N          204 / and has the name N
--
-- The manager is the only record: a partition is named after its run, so a teardown needs no
-- jobinfo. A request that we gave up on may still be carried out later. By then the name no longer
-- matches and it does nothing, or it makes a partition without hosts, which the inventory finds.

local FIRST_PKEY, LAST_PKEY = 0x1000, 0x6fff -- No other cluster may use these.
local SILENCE_SECONDS = 2 -- How long the manager may say nothing.
local RETRY_SECONDS = 4 -- How long a setup begins new tries. Keep it well under `timeout`.
local FOLDER = os.getenv("PKEY_REST_DIR") or "/etc/slurm/pkey-rest"

---@class Partition
---@field pkey integer
---@field name string?
---@field hosts string[]?

---Raises an error that may well be gone at the next try.
---@param text string
local function try_later(text)
    error({ try_later = text })
end

---@param name string
---@return string word that is the whole of that file
local function setting(name)
    local path = FOLDER .. "/" .. name
    local file <close> = assert(io.open(path))
    local text = assert(file:read("a")):gsub("^\u{feff}", "")
    return text:match("^%s*(%g+)%s*$") or error(path .. " must hold one word", 0)
end

---LuaSec checks who signed a certificate, but not whom it is for. Wildcards are not accepted.
---@param certificate table
---@param host string
---@return boolean
local function is_for(certificate, host)
    local alternative_names = certificate:extensions()["2.5.29.17"] or {}
    local is_address = host:find("^[%d.]+$") or host:find(":")
    for _, name in ipairs(alternative_names[is_address and "iPAddress" or "dNSName"] or {}) do
        if name:lower() == host:lower() then return true end
    end
    return false
end

---Nothing is sent, least of all the token, before the manager has proved who it is.
---@return table connection for socket.http
local function checked_connection()
    local socket, ssl = require("socket"), require("ssl")
    local connection, stream = {}, socket.try(socket.tcp())
    for _, method in ipairs({ "send", "receive", "close" }) do
        connection[method] = function(_, ...) return stream[method](stream, ...) end
    end
    function connection.settimeout() return stream:settimeout(SILENCE_SECONDS) end
    function connection.connect(_, host, port)
        socket.try(stream:connect(host, port))
        stream = assert(ssl.wrap(stream, {
            mode = "client",
            protocol = "any",
            options = { "no_sslv3", "no_tlsv1", "no_tlsv1_1" },
            verify = "peer",
            cafile = FOLDER .. "/ca.pem",
        }))
        connection.settimeout()
        stream:sni(host)
        socket.try(stream:dohandshake())
        return is_for(stream:getpeercertificate(), host), "the certificate is not for " .. host
    end
    return connection
end

---@param method string
---@param path string
---@param expected table<integer, true> statuses; any other raises an error
---@param document table?
---@return integer status
---@return string body
local function request(method, path, expected, document)
    local url = setting("url"):gsub("/$", "")
    assert(url:find("^https://"), "the url must begin with https://")
    local body, reply = document and slurm.to_json(document) or "", {}
    -- Loaded here, because compute nodes run this file too and need no LuaSocket.
    local answered, status = require("socket.http").request({
        method = method,
        url = url .. path,
        headers = {
            ["authorization"] = "Bearer " .. setting("token"),
            ["content-type"] = "application/json",
            ["content-length"] = #body,
        },
        source = require("ltn12").source.string(body),
        sink = require("ltn12").sink.table(reply),
        create = checked_connection,
        redirect = false, -- It would take the token elsewhere.
    })
    if not answered then
        local cause = status == "wantread" and "timeout" or status
        try_later(("%s %s: no answer: %s"):format(method, path, cause))
    elseif not expected[status] then
        local problem = ("%s %s: status %d"):format(method, path, status)
        if status == 408 or status == 429 or status >= 500 then try_later(problem) end
        error(problem, 0)
    end
    return status, table.concat(reply)
end

---@param text string
---@return string part of a URL that means nothing but that text
local function escaped(text)
    return (text:gsub("[^%w._-]", function(byte) return ("%%%02X"):format(byte:byte()) end))
end

---@return Partition[] partitions in our range of keys
local function list_partitions()
    local _, body = request("GET", "/partitions", { [200] = true })
    local ours = {}
    for _, partition in ipairs(assert(slurm.from_json(body).partitions, "no list in the reply")) do
        if partition.pkey >= FIRST_PKEY and partition.pkey <= LAST_PKEY then
            table.insert(ours, partition)
        end
    end
    return ours
end

---@param job slurm.Job
---@return string
local function partition_name(job)
    return ("slurm.%d.%s"):format(job.job_id, job.sluid)
end

---@param name string
---@param partitions Partition[]
---@return integer? pkey that has this name, or else a free one; nil if all are taken
---@return boolean? exists
local function choose_pkey(name, partitions)
    local taken, count = {}, LAST_PKEY - FIRST_PKEY + 1
    for _, partition in ipairs(partitions) do
        if partition.name == name then return partition.pkey, true end
        taken[partition.pkey] = true
    end
    local start = math.random(count) -- Jobs that start together should not all want the same key.
    for offset = start, start + count - 1 do
        local pkey = FIRST_PKEY + offset % count
        if not taken[pkey] then return pkey, false end
    end
end

---Takes up whatever an earlier try has left.
---@param job slurm.Job
---@param progress {may_hold_key: boolean?}
---@return integer pkey
local function set_up(job, progress)
    local name, hosts = partition_name(job), sluarun.hostlist(job.nodes)
    local pkey, exists = choose_pkey(name, list_partitions())
    if not pkey then error("all partition keys are in use", 0) end
    progress.may_hold_key = true
    if not exists then
        local partition = { pkey = pkey, name = name, description = job.name }
        local status = request("POST", "/partitions", { [201] = true, [409] = true }, partition)
        if status == 409 then try_later("another job took the key first") end
    end
    local path = ("/partitions/%d/hosts?name=%s"):format(pkey, escaped(name))
    request("PUT", path, { [204] = true }, { hosts = hosts })
    return pkey
end

---A setup whose reply was lost can have made a second partition, so this looks at all of them.
---@param job slurm.Job
local function tear_down(job)
    local name = partition_name(job)
    for _, partition in ipairs(list_partitions()) do
        if partition.name == name then
            local path = ("/partitions/%d?name=%s"):format(partition.pkey, escaped(name))
            request("DELETE", path, { [204] = true, [404] = true })
            slurm.log_info("freed pkey 0x%04x", partition.pkey)
        end
    end
end

---@param problem any as pcall gives it
---@return slurm.Code code
---@return string reason
local function failure(problem)
    if type(problem) == "table" then return slurm.EAGAIN, problem.try_later end
    return slurm.ERROR, problem
end

---@param job slurm.Job
---@return slurm.Code code
---@return {pkey: integer}|string jobinfo or the reason for a failure
function slurm_switch_job_start(job)
    local progress, last_try = {}, os.time() + RETRY_SECONDS
    while true do
        local done, result = pcall(set_up, job, progress)
        if done then
            slurm.log_info("pkey 0x%04x", result)
            return slurm.SUCCESS, { pkey = result }
        end
        local code, reason = failure(result)
        if code ~= slurm.EAGAIN or os.time() >= last_try then
            if not progress.may_hold_key then return slurm.ERROR, reason end
            slurm.log_error("%s", reason)
            os.exit(1) -- Unlike a returned failure, this is followed by a teardown.
        end
        slurm.log_verbose("trying again: %s", reason)
        require("socket").sleep(math.random() / 2)
    end
end

---@param job slurm.Job
---@return slurm.Code code
---@return string? reason
function slurm_switch_job_complete(job)
    local done, problem = pcall(tear_down, job)
    if done then return slurm.SUCCESS end
    return failure(problem)
end

---The next job must not get these nodes while they are still in this job's partition.
---@return boolean
function slurm_switch_block_job_complete()
    return true
end

---@param stepinfo {pkey: integer}
---@return slurm.Code code
---@return slurm.Environment environment
function slurm_switch_step_init(_, stepinfo)
    local pkey = ("0x%04x"):format(stepinfo.pkey)
    return slurm.SUCCESS, { FABRIC_PKEY = pkey, UCX_IB_PKEY = pkey }
end

---A partition that is not named after a run gets no sluid, and so is left alone.
---@return slurm.Code code
---@return sluarun.Inventory|string inventory or the reason for a failure
function sluarun_inventory()
    local listed, partitions = pcall(list_partitions)
    if not listed then return failure(partitions) end
    local entries = {}
    for _, partition in ipairs(partitions) do
        local job_id, sluid = (partition.name or ""):match("^slurm%.(%d+)%.(%w+)$")
        table.insert(entries, {
            sluid = sluid,
            job_id = tonumber(job_id),
            nodes = table.concat(partition.hosts or {}, ","),
            jobinfo = { pkey = partition.pkey },
        })
    end
    return slurm.SUCCESS, { entries = entries }
end
