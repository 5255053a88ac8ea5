-- Gives every job its own InfiniBand partition, through the REST API of NVIDIA UFM 6.22 or later.
--
-- It was written from UFM's documentation, and has not met a real UFM: only stand-in.lua. ufm.yaml
-- shows its settings.
--
-- The job's key becomes the first of each port, which programs use unless told otherwise. So give
-- such jobs whole nodes, and make all nodes limited members of the default partition.
--
-- Each failure raises an error. Unlike a returned failure, that gets a setup its teardown.

local CONFIG_FILE = os.getenv("UFM_CONFIG") or "/etc/slurm/ufm.yaml"

---@return {url: string, token: string, ca_file: string?, guids: table<string, string[]>}
local function site() return slurm.from_yaml(assert(io.open(CONFIG_FILE)):read("a")) end

---@param method string
---@param path string
---@param data table?
---@return string body
local function ufm(method, path, data)
    local config = site()
    local reply = assert(sluarun.http({ method = method, body = data and slurm.to_json(data),
        url = config.url .. "/ufmRestV3/" .. path, ca_file = config.ca_file, headers = {
            Authorization = "Basic " .. config.token, ["Content-Type"] = "application/json" } }))
    return reply.status < 300 and reply.body or error("UFM: " .. path .. ": HTTP " .. reply.status)
end

---@return table<string, {partition: string}> partitions by their keys
local function partitions() return slurm.from_json(ufm("GET", "resources/pkeys?qos_conf=true")) end

---A requeued job keeps its id, so the sluid is needed too.
---@param job slurm.Job
---@return string name of its partition
local function name_of(job) return ("slurm_%d_%s"):format(job.job_id, job.sluid) end

---@param job slurm.Job
---@return slurm.Code code
---@return {pkey: string}|string jobinfo or the reason for waiting
function slurm_switch_job_start(job)
    local number = sluarun.lease("pkey", 0x1000, 0x1fff) -- Nothing else may use these.
    if not number then return sluarun.LATER, "all partition keys are in use" end
    local pkey, name, ports, guids = ("0x%x"):format(number), name_of(job), site().guids, {}
    for _, node in ipairs(sluarun.hostlist(job.nodes)) do
        table.move(assert(ports[node], "no GUIDs for " .. node), 1, #ports[node], #guids + 1, guids)
    end
    local found = partitions()[pkey] -- It is there if this setup is a repeat.
    assert(not found or found.partition == name, pkey .. " is taken in UFM")
    if not found then ufm("POST", "resources/pkeys/add", { pkey = pkey, partition_name = name }) end
    ufm("POST", "resources/pkeys/", { pkey = pkey, guids = guids, index0 = true })
    return slurm.SUCCESS, { pkey = pkey }
end

---Goes by the name, so that it needs no jobinfo and never deletes another's partition.
---@param job slurm.Job
---@return slurm.Code code
function slurm_switch_job_complete(job)
    for pkey, found in pairs(partitions()) do
        if found.partition == name_of(job) then ufm("DELETE", "resources/pkeys/" .. pkey) end
    end
    return slurm.SUCCESS
end

---While this fails, jobs wait instead of failing.
---@return slurm.Code code
function sluarun_health() return ufm("GET", "app/ufm_version") and slurm.SUCCESS end

---Lets sluarun find the partitions of jobs that are gone.
---@return slurm.Code code
---@return sluarun.Inventory inventory
function sluarun_inventory()
    local entries = {}
    for _, found in pairs(partitions()) do
        local id, sluid = found.partition:match("^slurm_(%d+)_(%w+)$")
        if id then table.insert(entries, { job_id = tonumber(id), sluid = sluid }) end
    end
    return slurm.SUCCESS, { entries = entries }
end

---The next job must not get these nodes while they are still in this job's partition.
---@return boolean
function slurm_switch_block_job_complete() return true end
