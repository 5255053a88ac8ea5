-- A switch.lua over a mock fabric: the folder $FABRIC, with one file in entries/ for each run.
-- A job's --network says how its calls behave, as in "setup=fail,teardown=gate". Files in the
-- folder set what holds for all jobs. Each call adds a line to events/<job id>.
local fabric = os.getenv("FABRIC") .. "/"

local function read(name)
    local file <close> = io.open(fabric .. name)
    return file and file:read("a")
end

local function append(name, text)
    local file <close> = assert(io.open(fabric .. name, "a"))
    file:write(text)
end

local function wait_at_gate(job)
    while not read("open." .. job.job_id) do os.execute("sleep 0.05") end
end

local behaviours = {
    fail = function() return slurm.ERROR end,
    raise = function() error("the fabric said no\nand said it twice", 0) end,
    crash = function() os.exit(3) end,
    hang = function() os.execute("sleep 600") end,
    busy = function() return slurm.EAGAIN end,
    busy_once = function() return sluarun.attempt == 1 and slurm.EAGAIN or nil end,
    busy_until_open = function(job) return not read("open." .. job.job_id) and slurm.EAGAIN end,
    fail_once = function(job) return job.restart_cnt == 0 and slurm.ERROR or nil end,
    slow = function() return not os.execute("sleep 1") and slurm.ERROR or nil end,
    timed = function() os.execute("sleep 0.2; date +%s.%N >>" .. fabric .. "torn-down") end,
    gate = wait_at_gate,
    gate_then_fail = function(job)
        wait_at_gate(job)
        return read("mended") and slurm.SUCCESS or slurm.ERROR
    end,
    gate_then_raise = function(job)
        wait_at_gate(job)
        error("the fabric said no")
    end,
    wait_until_mended = function()
        while not read("mended") do os.execute("sleep 0.05") end
    end,
    gate_then_crash = function(job)
        wait_at_gate(job)
        os.exit(3)
    end,
}

local function behave(call, network, job)
    local behaviour = behaviours[network:match("%f[%a]" .. call .. "=([%w_]+)")]
    return behaviour and behaviour(job) or slurm.SUCCESS
end

function slurm_switch_job_start(job)
    append("events/" .. job.job_id, "setup\n")
    slurm.log_info("%s asks for %s on %s", job.name, slurm.CLUSTER_NAME, job.nodes)
    local network = job.network or ""
    if network == "decline" then return slurm.SUCCESS end
    if network:find("setup=fail") or network:find("setup=raise") then
        local code = behave("setup", network, job)
        if code ~= slurm.SUCCESS then return code end
    end

    append("entries/" .. job.sluid, job.job_id .. "\n")
    behave("setup", network, job)
    return slurm.SUCCESS, {
        network = network,
        nodes = job.nodes,
        secret = ("s3cret-%d-%d"):format(job.job_id, job.restart_cnt),
        sluid = job.sluid,
        extra = network == "unpackable" and print
            or network == "huge" and ("x"):rep(65536)
            or network == "large" and ("x"):rep(48900) or nil,
    }
end

function slurm_switch_job_complete(job, jobinfo)
    append("events/" .. job.job_id, jobinfo and "teardown\n" or "teardown(nil)\n")
    append("seen." .. job.job_id, ("%s %s %d\n"):format(job.nodes, job.network, job.exit_code))
    assert(not read("outage"), "the fabric is unreachable")
    local code = behave("teardown", job.network or "", job)
    if code == slurm.SUCCESS then os.remove(fabric .. "entries/" .. job.sluid) end
    return code
end

function slurm_switch_block_job_complete() return read("block") end
function slurm_switch_setup_special_steps() return read("special") end

if read("inventory") then
    function sluarun_inventory() return slurm.SUCCESS, slurm.from_json(read("inventory")) end
end

if read("steps") then
    local calls_so_far = 0

    local function on_node(call, step, stepinfo)
        calls_so_far = calls_so_far + 1
        local node = os.getenv("SLURMD_NODENAME")
        append(("nodes/%d.%s"):format(step.job_id, node), ("%s(%d)\n"):format(call, calls_so_far))
        return step.sluid == stepinfo.sluid and behave(call, stepinfo.network, step) or slurm.ERROR
    end

    function slurm_switch_step_preinit(step, info) return on_node("preinit", step, info) end
    function slurm_switch_step_postfini(step, info) return on_node("postfini", step, info) end

    function slurm_switch_step_init(step, stepinfo)
        return on_node("init", step, stepinfo),
            { SECRET = stepinfo.secret, SET_UP_ON = stepinfo.nodes,
              PARTITION = step.partition or "none", UNWANTED = false }
    end
end
