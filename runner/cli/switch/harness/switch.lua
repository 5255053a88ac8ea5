-- What the harness does around each call of a switch.lua.

---@type Harness
local harness = ...
local switch = {}

local variables

---@param subject table? the job or step
function switch.calling(subject)
    if not subject then return end
    harness.part("fields").watch(subject)
    variables = harness.part("variables")
    variables.watch()
end

function switch.ended()
    if variables then variables.compare() end
end

---@param code any
---@param second any
function switch.returned(code, second)
    harness.part("results").check(code, second)
end

return switch
