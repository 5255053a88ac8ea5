// An HRES script for tests, whose functions note their calls in the file `calls`.
#pragma once

#include <string>

namespace sluarun::test {

/// `behaviour` may define functions in the table `on`, by their names without hres_,
/// controller_job_ and node_. They get the resource's name, and then the usual arguments.
inline std::string hres_script(const std::string& behaviour) {
    return R"(
on = {}
function note(...)
    local file = assert(io.open("calls", "a"))
    file:write(table.concat({...}, " "), "\n")
    file:close()
end
function touch(name) io.open(name, "w"):close() end
function wait_for(name) while not io.open(name) do os.execute("sleep 0.01") end end
function hang() wait_for("never") end
)" + behaviour +
           R"(
local function define(prefix, names)
    for name in names:gmatch("%S+") do
        _G[prefix .. name] = function(first, ...)
            note(name, first.name)
            if on[name] then return on[name](first.name, first, ...) end
        end
    end
end
define("hres_", "create_context destroy_context maintenance")
define("hres_controller_job_", "prerun revoke epilog")
define("hres_node_", "job_prolog job_epilog task_prolog user_task_prolog task_epilog")
if on.validate_args then define("hres_", "validate_args") end
if on.async_prerun then define("hres_controller_job_", "async_prerun") end
)";
}

} // namespace sluarun::test
