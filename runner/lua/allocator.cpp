#include "runner/lua/allocator.hpp"

#include "protocol/base/limits.hpp"

#include <cstdlib>
#include <lua.hpp>

namespace sluarun::lua {

void Allocator::adopt(lua_State* state) {
    used_ = lua_gc(state, LUA_GCCOUNT) * kibibyte + lua_gc(state, LUA_GCCOUNTB);
    const auto allocate = [](void* self, void* block, std::size_t old_size, std::size_t new_size) {
        // For a new block, Lua passes its type in place of a size.
        return static_cast<Allocator*>(self)->resize(block, block ? old_size : 0, new_size);
    };
    lua_setallocf(state, allocate, this);
}

void* Allocator::resize(void* block, std::size_t old_size, std::size_t new_size) {
    if (new_size == 0) {
        std::free(block);
        used_ -= old_size;
        return nullptr;
    }
    const bool fits =
        new_size <= old_size || (used_ <= limit_ && new_size - old_size <= limit_ - used_);
    void* resized = fits ? std::realloc(block, new_size) : nullptr;
    if (resized)
        used_ = used_ - old_size + new_size;
    else
        has_refused_ = true;
    return resized;
}

} // namespace sluarun::lua
