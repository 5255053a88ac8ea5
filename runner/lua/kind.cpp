#include "runner/lua/kind.hpp"

#include <array>

namespace sluarun::lua {

const Kind& kind_of(ScriptKind kind) {
    constexpr std::array kinds{&switch_kind, &hres_kind}; // In the order of ScriptKind.
    static_assert(kinds.size() == static_cast<std::size_t>(ScriptKind::last) + 1);
    return *kinds.at(static_cast<std::size_t>(kind));
}

} // namespace sluarun::lua
