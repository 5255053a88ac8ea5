// The memory of one Lua state, and the limit on it.
#pragma once

#include <cstddef>

struct lua_State;

namespace sluarun::lua {

class Allocator {
public:
    explicit Allocator(std::size_t limit) : limit_(limit) {}
    Allocator(const Allocator&) = delete;
    Allocator& operator=(const Allocator&) = delete;

    /// Takes over a state from luaL_newstate, with what it has allocated so far.
    void adopt(lua_State* state);

    std::size_t limit() const { return limit_; }
    bool has_refused() const { return has_refused_; }
    void forget_refusals() { has_refused_ = false; }

private:
    void* resize(void* block, std::size_t old_size, std::size_t new_size);

    std::size_t limit_;
    std::size_t used_ = 0;
    bool has_refused_ = false;
};

} // namespace sluarun::lua
