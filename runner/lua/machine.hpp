// Owns a Lua state, and gives the C functions that run in it their way to the process around it.
#pragma once

#include "protocol/calls/lease.hpp"
#include "runner/lua/allocator.hpp"
#include "runner/lua/interpreter.hpp"

#include <lua.hpp>

#include <csetjmp>

namespace sluarun::lua {

class Machine {
public:
    /// The state has the standard libraries and nothing else.
    explicit Machine(std::size_t memory_limit);
    ~Machine();

    /// The machine of any state or coroutine.
    static Machine& of(lua_State* state) {
        return **static_cast<Machine**>(lua_getextraspace(state));
    }

    lua_State* state() const { return state_; }
    const Allocator& allocator() const { return allocator_; }

    /// Clears away what a call that reached the memory limit left behind.
    void recover_memory();

    void attach(Process& process) { process_ = &process; }
    Process* process() const { return process_; }
    void log(LogLevel level, std::string_view text) const noexcept;

    /// Does all that a script can see of lua_close, once. The state is unusable afterwards.
    void run_finalizers();

    std::optional<Outcome> outcome; // Once the call has one, which no finalizer can change.
    bool is_loading = false;        // The top level is running.
    std::optional<Leases> leases;   // Of the call, as in its Invocation.

private:
    static int last_finalizer(lua_State* state);

    Allocator allocator_;
    lua_State* state_;
    Process* process_ = nullptr;
    bool closing_ = false;
    std::jmp_buf* after_finalizers_ = nullptr;
};

} // namespace sluarun::lua
