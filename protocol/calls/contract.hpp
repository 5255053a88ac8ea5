// What the generic code knows of a kind of script: one table of its functions.
#pragma once

#include "protocol/calls/outcome.hpp"

#include <span>

namespace sluarun {

enum class ScriptKind : std::uint8_t { none, switch_script, hres_script, last = hres_script };

/// What a call gave beyond its code, for a dry run to show.
struct ShownResult {
    enum class Form { json, text, excerpt, fault };
    struct Line {
        std::string_view label;
        Form form;
        Value content;
    };
    Dictionary keys; // Of the call's object in --json.
    std::vector<Line> lines;
};

struct ScriptFunction {
    enum class Role {
        optional,
        required,
        kept,      // Optional, but an edit that loses it is taken to be cut short.
        question,  // Optional; called once per edit, without arguments, for a yes or no.
        extension, // Ours, not Slurm's. It does not count towards a script's fitness.
    };
    std::string_view name;
    Role role;
    /// Whether the call did its part, as Slurm judges it.
    bool (*passed)(std::string_view name, const Outcome& outcome);
    ShownResult (*show)(std::string_view name, const Outcome& outcome) = nullptr;
    bool undoes = false;
    std::string_view benefit; // If `check` is to suggest it to a script that lacks it.
};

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

struct Contract {
    std::string_view name;
    std::string_view prefix; // Of the functions that Slurm calls.
    std::span<const ScriptFunction> functions;

    /// Null if it has no such function.
    const ScriptFunction* find(std::string_view function) const;
    std::vector<std::string_view> names() const;
    bool is_question(std::string_view function) const;
    bool passed(std::string_view function, const Outcome& outcome) const;
    ShownResult show(std::string_view function, const Outcome& outcome) const;

    /// Whether the script has any function that Slurm calls.
    bool describes(const ScriptFacts& script) const;

    /// Why Slurm would call nothing in the script; empty if it has every required function.
    std::string missing_from(const ScriptFacts& script) const;
};

/// Defined in protocol/kinds/. That of `none` has no functions.
const Contract& contract_of(ScriptKind kind);

/// Without `none`.
std::vector<ScriptKind> all_kinds();

// The judge and the result of a question.
bool has_answered(std::string_view name, const Outcome& outcome);
ShownResult show_answer(std::string_view name, const Outcome& outcome);

} // namespace sluarun
