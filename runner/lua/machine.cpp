#include "runner/lua/machine.hpp"

#include <utility>

namespace sluarun::lua {

Machine::Machine(std::size_t memory_limit) : allocator_(memory_limit), state_(luaL_newstate()) {
    *static_cast<Machine**>(lua_getextraspace(state_)) = this;
    allocator_.adopt(state_);

    luaL_openlibs(state_);
}

Machine::~Machine() {
    process_ = nullptr;
    run_finalizers();
}

void Machine::log(LogLevel level, std::string_view text) const noexcept {
    if (process_)
        process_->log(level, text);
}

// Lua collects by itself when an allocation fails, but not when it is a string buffer's.
void Machine::recover_memory() {
    if (allocator_.has_refused())
        lua_gc(state_, LUA_GCCOLLECT);
    allocator_.forget_refusals();
}

void Machine::run_finalizers() {
    if (!std::exchange(closing_, true))
        lua_close(state_);
}

} // namespace sluarun::lua
