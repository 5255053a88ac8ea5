// A script's text, joined with what loading it showed.
#pragma once

#include "protocol/calls/contract.hpp"
#include "runner/cli/lint/tokens.hpp"

#include <filesystem>

namespace sluarun::cli {

class Source {
public:
    /// Bytecode has no tokens, and neither has a file that cannot be read any more.
    Source(std::filesystem::path path, ScriptFacts facts);
    Source(const Source&) = delete;
    Source& operator=(const Source&) = delete;

    const ScriptFacts& facts() const { return facts_; }
    Tokens tokens() const { return tokens_; }

    /// Of a global function, from the word `function`. Empty if it is not in this file.
    Tokens definition_of(std::string_view function) const;

    // Each is FILE:LINE, or FILE if the line is unknown.
    std::string place(int line) const;
    std::string place_of(std::string_view function) const;
    std::string place_of_assignment(std::string_view global) const;

    /// The script's innermost line in a Lua error with its traceback.
    std::string place_in(std::string_view error) const;

private:
    int line_of(std::string_view function) const;

    std::filesystem::path path_;
    ScriptFacts facts_;
    std::string text_;
    std::vector<Token> tokens_; // Refer to `text_`.
};

} // namespace sluarun::cli
