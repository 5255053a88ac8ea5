-- What every contender in the benchmark runs: the work of a usual script, without the fabric.
local classes = { bulk = 1, latency = 2, dedicated = 3 }

local function parse_network(text)
    local options = {}
    for item in text:gmatch("[^,]+") do
        local name, value = item:match("^([%w_]+)=(.*)$")
        options[name or item] = value or true
    end
    return options
end

local function choose_vnis(job, count)
    local vnis = {}
    for index = 1, count do
        vnis[index] = 1024 + (job.job_id * 4 + index) % 60000
    end
    return vnis
end

function slurm_switch_job_start(job)
    local options = parse_network(job.network)
    local class = classes[options.tc or "bulk"]
    if not class then
        slurm.log_error("unknown traffic class %s", options.tc)
        return slurm.ERROR
    end
    return slurm.SUCCESS, {
        vnis = choose_vnis(job, tonumber(options.vnis) or 1),
        class = class,
        owner = job.user_id,
        nodes = job.nodes,
    }
end

function slurm_switch_job_complete(job, jobinfo)
    if jobinfo and jobinfo.owner ~= job.user_id then
        return slurm.ERROR
    end
    return slurm.SUCCESS
end

-- The end.
