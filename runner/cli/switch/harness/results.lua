-- Finds results that will not mean to Slurm what they seem to mean.

---@type Harness
local harness = ...
local results = {}

local EAGAIN = 11

local warn = harness.warn_of_result

---@param value any
---@return string
local function shown(value)
    if type(value) == "string" then return '"' .. string.sub(value, 1, 40) .. '"' end
    if type(value) == "number" then return string.format("%.14g", value) end
    return (type(value) == "boolean" or value == nil) and tostring(value) or "a " .. type(value)
end

---@param code any
---@param number number?
---@param second any
local function check_lenient_code(code, number, second)
    local name = harness.running
    local asks_again = name == "slurm_switch_job_complete" and number and number // 1 == EAGAIN
    if asks_again then harness.report({ kind = "eagain", place = harness.place_of_result() }) end
    if number and (number < 1 or asks_again) then return end
    if code == true or code == nil and type(second) ~= "string" then
        warn("missing-code", name .. " returned no code, which Slurm logs as an error.",
            "Return slurm.SUCCESS.")
    else
        local result = code == nil and "nil, " .. shown(second) or shown(code)
        warn("accidental-success", name .. " returned " .. result .. ", which counts as success.",
            "Only a negative code fails: return slurm.ERROR.")
    end
end

---@param code any
---@param second any
function results.check(code, second)
    local name, number = harness.running, tonumber(code)
    if name == "slurm_switch_job_start" then
        if number == nil and code then
            warn("missing-code", name .. " returned " .. shown(code) .. " as a code, which fails.",
                "Return slurm.SUCCESS first, and then the jobinfo.")
        elseif number == 0 and second == nil then
            -- One that has done nothing simply declines the job.
            if rawget(_G, "slurm_switch_job_complete") and harness.part("effects").has_acted then
                warn("no-jobinfo",
                    "The setup returned no jobinfo, so its teardown is never called.",
                    "Return slurm.SUCCESS and a jobinfo, even just true.")
            end
        elseif number == 0 then
            harness.part("jobinfo").check(second)
        end
    elseif name == "slurm_switch_job_complete" or string.find(name, "_step_") then
        check_lenient_code(code, number, second)
    elseif name == "sluarun_health" then
        if number == nil then
            warn("missing-code", name .. " returned " .. shown(code) .. ", which means an outage.",
                "Return slurm.SUCCESS, or slurm.ERROR and a reason.")
        end
    elseif code == 0 and name ~= "sluarun_inventory" then
        warn("accidental-yes", name .. " returned 0, which in Lua is true.",
            "Return true or false.")
    end
end

return results
