// Lua source as tokens, with as much grammar as the warnings need.
#pragma once

#include <span>
#include <string_view>
#include <vector>

namespace sluarun::cli {

struct Token {
    enum class Role {
        other,
        name,     // A variable that is read or set, a key, or a keyword.
        member,   // After a dot or a colon.
        declared, // A local, a loop variable or a parameter.
    };

    std::string_view text; // A string keeps its quotes or brackets.
    int line = 0;
    Role role = Role::other;
};

using Tokens = std::span<const Token>;

/// Leaves comments out. Any text will do, whether it compiles or not.
std::vector<Token> tokenize(std::string_view source);

/// Whether the tokens from `index` on have these texts.
bool reads(Tokens tokens, std::size_t index, std::initializer_list<std::string_view> texts);

/// From the keyword that opens `tokens` to its `end`.
Tokens first_block(Tokens tokens);

/// The indexes at which a variable is named, up to where another of that name is declared.
std::vector<std::size_t> uses_of(std::string_view variable, Tokens tokens);

} // namespace sluarun::cli
