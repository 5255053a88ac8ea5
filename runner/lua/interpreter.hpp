// The Lua state in which a script runs. The fork server prepares one; each child inherits it.
#pragma once

#include "protocol/calls/invocation.hpp"
#include "protocol/calls/outcome.hpp"
#include "protocol/calls/output.hpp"

#include <filesystem>
#include <memory>

namespace sluarun::lua {

/// What a script needs from the child process around it.
class Process {
public:
    virtual void log(LogLevel level, std::string_view text) = 0;
    /// From slurm.user_msg, which logs it too.
    virtual void tell_user(std::string_view /*text*/) {}

    virtual Duration time_left() const { return std::chrono::seconds(10); }
    virtual LeaseAnswer lease(const LeaseWish& /*wish*/) { return {}; }
    virtual Result<std::filesystem::path> scratch() { return Error{"there is no scratch folder"}; }
    virtual void has_loaded_curl() {}

    /// Passes on what a harness has seen, at once, since the call may yet be killed.
    virtual void observe(std::string_view /*json*/) {}

    /// Ends a process that the script has forked as the `lua` program would, and reports nothing.
    virtual void end_if_fork(const Outcome& /*outcome*/) {}

    /// The script called os.exit. Reports `outcome` and ends the process.
    [[noreturn]] virtual void exit(Outcome outcome) = 0;

protected:
    ~Process() = default;
};

class Interpreter {
public:
    /// Opens the standard libraries and builds the `slurm` and `sluarun` tables.
    explicit Interpreter(std::size_t memory_limit);
    ~Interpreter();

    /// Compiles a script, in place of any earlier one, and runs none of it. If it does not
    /// compile, the next `call` says why.
    void compile(std::string_view path, std::string_view text);

    /// Makes an inherited state this child's own, before a call is known: seeds math.random.
    void enter_child(Process& process);

    /// Runs the top level unless an earlier call did, and then the function.
    Outcome call(const Invocation& invocation, const HostContext& context);

    /// Runs the finalizers and flushes the script's files. Nothing may be called afterwards. Gives
    /// back the last call's `outcome`, or reports it if a finalizer exits.
    Outcome close(Outcome outcome = {});

private:
    struct State;
    std::unique_ptr<State> state_;
};

} // namespace sluarun::lua
