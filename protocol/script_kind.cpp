#include "protocol/script_kind.hpp"

#include "protocol/hres_script.hpp"
#include "protocol/switch_script.hpp"

#include <algorithm>

namespace sluarun {

std::span<const ScriptFunction> functions_of(ScriptKind kind) {
    switch (kind) {
    case ScriptKind::switch_script:
        return switch_function::all;
    case ScriptKind::hres_script:
        return hres::function::all;
    }
    return {};
}

bool ScriptFacts::defines(std::string_view function) const {
    return std::ranges::contains(functions, function, &Global::name);
}

bool ScriptFacts::affirms(std::string_view question) const {
    return std::ranges::contains(affirmed, question);
}

} // namespace sluarun
