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
    return std::ranges::find(functions, function, &Global::name) != functions.end();
}

bool ScriptFacts::affirms(std::string_view question) const {
    return std::ranges::find(affirmed, question) != affirmed.end();
}

} // namespace sluarun
