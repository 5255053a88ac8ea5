-- Stands in for socket.http in test.yaml: a fabric manager with room for one partition.
-- Its data maps a method to the status that it always gets, or to the error of a lost reply.

local _, faults = ...
local STORE = "/fabric/partition.json"

local function stored()
    local file <close> = io.open(STORE)
    return file and slurm.from_json(file:read("a"))
end

local function carry_out(request)
    if request.method == "GET" then
        request.sink(slurm.to_json({ partitions = { stored() } }))
        return 200
    elseif request.method == "POST" then
        assert(not stored(), "the script asked for a second partition")
        assert(io.open(STORE, "w")):write(request.source()):close()
        return 201
    elseif request.method == "DELETE" then
        return os.remove(STORE) and 204 or 404
    end
    return stored() and 204 or 404
end

return {
    request = function(request)
        local fault = faults and faults[request.method]
        if type(fault) == "number" then return 1, fault end
        local status = carry_out(request)
        if fault then return nil, fault end
        return 1, status
    end,
}
