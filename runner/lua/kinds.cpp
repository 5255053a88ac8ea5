// Lists the hooks of each kind, which its folder defines.
#include "runner/lua/kind.hpp"

#include <array>

namespace sluarun::lua {

extern const KindHooks switch_hooks;
extern const KindHooks hres_hooks;

const KindHooks& hooks_of(ScriptKind kind) {
    static constexpr KindHooks none;
    constexpr std::array kinds{&none, &switch_hooks, &hres_hooks}; // In the order of ScriptKind.
    static_assert(kinds.size() == static_cast<std::size_t>(ScriptKind::last) + 1);
    return *kinds.at(static_cast<std::size_t>(kind));
}

} // namespace sluarun::lua
