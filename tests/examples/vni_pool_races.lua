-- Races calls of the VNI pool against each other on real files, and kills some on the way.
-- Each call is a coroutine that gives way before every file operation, so a seed fixes the order.
-- usage: lua5.4 vni_pool_races.lua SCRIPT FOLDER

local script, folder = ...
local pool

local function giving_way(operation)
    return function(...)
        if coroutine.isyieldable() then coroutine.yield() end
        return operation(...)
    end
end

local function ignore() end

local example = setmetatable({
    slurm = { SUCCESS = 0, ERROR = -1, log_info = ignore, log_error = ignore },
    io = { open = giving_way(io.open), popen = giving_way(io.popen) },
    os = { rename = giving_way(os.rename), getenv = function() return pool end },
}, { __index = _G })
assert(loadfile(script, "t", example))()

local function job(id)
    return { job_id = id, sluid = ("s%013d"):format(id) }
end

local holder_of, vni_of

local function set_up(id)
    local code, jobinfo = example.slurm_switch_job_start(job(id))
    assert(code == 0, "a setup failed")
    assert((holder_of[jobinfo.vni] or id) == id, "two live jobs share a VNI")
    assert((vni_of[id] or jobinfo.vni) == jobinfo.vni, "a repeated setup gave another VNI")
    holder_of[jobinfo.vni], vni_of[id] = id, jobinfo.vni
end

local function tear_down(id)
    if vni_of[id] then holder_of[vni_of[id]], vni_of[id] = nil, nil end
    assert(example.slurm_switch_job_complete(job(id), nil) == 0, "a teardown failed")
end

-- Every call runs twice at once.
local function race(calls)
    local running = {}
    for id, call in ipairs(calls) do
        for _ = 1, 2 do
            table.insert(running, coroutine.create(function() call(id) end))
        end
    end
    while #running > 0 do
        local index = math.random(#running)
        assert(coroutine.resume(running[index]))
        local killed = math.random(25) == 1
        if killed or coroutine.status(running[index]) == "dead" then
            table.remove(running, index)
        end
    end
end

local function inventory()
    return select(2, example.sluarun_inventory()).entries
end

for seed = 1, 25 do
    math.randomseed(seed)
    pool, holder_of, vni_of = ("%s/it's pool %d"):format(folder, seed), {}, {}
    race({ set_up, set_up, set_up })
    race({ tear_down, set_up, tear_down, set_up, set_up })

    for id = 1, 5 do tear_down(id) end
    assert(#inventory() == 0, "a VNI outlived its teardown")
    for id = 1, 5 do
        set_up(id + 5)
        assert(vni_of[id + 5] == 1023 + id, "a VNI was lost")
    end
    for _, entry in ipairs(inventory()) do
        assert(entry.sluid == job(entry.job_id).sluid and entry.jobinfo.vni == vni_of[entry.job_id])
    end
    assert(#inventory() == 5, "the inventory lacks a job")
end
