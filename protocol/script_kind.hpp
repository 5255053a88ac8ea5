// The kinds of script, as far as the runner must know them to tell a good edit from a bad one.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace sluarun {

enum class ScriptKind : std::uint8_t { switch_script, hres_script, last = hres_script };

struct ScriptFunction {
    enum class Role {
        optional,
        required,
        kept,     // Optional, but an edit that loses it is taken to be cut short.
        question, // Optional; called once per edit, without arguments, for a yes or no.
    };

    std::string_view name;
    Role role = Role::optional;
};

std::span<const ScriptFunction> functions_of(ScriptKind kind);

/// What loading one version of a script showed.
struct ScriptFacts {
    struct Global {
        std::string name;
        std::int32_t line = 0; // Where it is defined; 0 unless it is a Lua function.
    };

    std::vector<Global> functions;     // Every global function that the top level defined.
    std::vector<std::string> affirmed; // The questions that it answered with yes.

    bool defines(std::string_view function) const;
    bool affirms(std::string_view question) const;
};

} // namespace sluarun
