#include "runner/cli/lint/globals.hpp"

#include "protocol/base/text.hpp"

#include <algorithm>
#include <set>

namespace sluarun::cli {
namespace {

constexpr std::size_t max_global_reads = 20'000;

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
    return std::ranges::contains(words, word);
}

/// The blocks and brackets that are open at a token, with the locals of each.
class Scopes {
public:
    void pass(std::string_view word) {
        if (word == "until" && open_.size() > 1) // Its condition still sees the block's locals.
            open_[open_.size() - 2].locals.append_range(open_.back().locals);
        if (is_one_of(word, {"end", "else", "elseif", "until", ")", "}", "]"}) && open_.size() > 1)
            open_.pop_back();
        if (is_one_of(word, {"function", "do", "then", "else", "repeat"}))
            open_.push_back({.is_block = true});
        else if (is_one_of(word, {"(", "{", "["}))
            open_.emplace_back();
    }

    /// A parameter is inside its function's brackets, and a local function inside its own block.
    void declare(std::string_view name, bool is_function) {
        const bool is_outside = (is_function || !open_.back().is_block) && open_.size() > 1;
        open_[open_.size() - (is_outside ? 2 : 1)].locals.push_back(name);
    }

    bool has(std::string_view name) const {
        return std::ranges::any_of(
            open_, [&](const Scope& scope) { return std::ranges::contains(scope.locals, name); });
    }

    bool is_in_brackets() const { return !open_.back().is_block; }

private:
    struct Scope {
        bool is_block = false;
        std::vector<std::string_view> locals;
    };

    std::vector<Scope> open_{{.is_block = true}};
};

bool is_variable(Tokens tokens, std::size_t index) {
    return tokens[index].role == Token::Role::name &&
           !is_one_of(tokens[index].text,
                      {"and",      "break",  "do",   "else", "elseif", "end",   "false", "for",
                       "function", "goto",   "if",   "in",   "local",  "nil",   "not",   "or",
                       "repeat",   "return", "self", "then", "true",   "until", "while"}) &&
           !reads(tokens, index - 1, {"goto"}) &&
           !reads(tokens, index - 1, {"::", tokens[index].text, "::"}) &&
           !reads(tokens, index - 1, {"<", "close", ">"}) &&
           !reads(tokens, index - 1, {"<", "const", ">"});
}

/// Also as one of several, as in `a, b = f()`.
bool is_given_a_value(Tokens tokens, const GlobalRead& use) {
    std::size_t next = use.last + 1;
    while (reads(tokens, next, {","}) || (next > use.last + 1 && reads(tokens, next, {"."})))
        next += 2;
    return reads(tokens, next, {"="}) ||
           (reads(tokens, use.first - 1, {"function"}) && reads(tokens, next, {"("}));
}

} // namespace

std::vector<GlobalRead> global_reads(Tokens tokens) {
    std::vector<GlobalRead> found;
    std::set<std::string> assigned;
    Scopes scopes;
    for (std::size_t index = 0; index < tokens.size() && found.size() < max_global_reads; ++index) {
        const std::string_view word = tokens[index].text;
        scopes.pass(word);
        if (tokens[index].role == Token::Role::declared && word != "function")
            scopes.declare(word, reads(tokens, index - 1, {"function"}));
        if (is_variable(tokens, index) &&
            is_one_of(word, {"dofile", "loadfile", "load", "_G", "_ENV"}))
            return {};
        if (!is_variable(tokens, index) || scopes.has(word))
            continue;
        GlobalRead use{std::string(word), index, index};
        if (is_one_of(word, {"slurm", "sluarun", "coroutine", "io", "math", "os", "string", "table",
                             "utf8"}) &&
            reads(tokens, index + 1, {"."}) && index + 2 < tokens.size())
            use = {formatted("{}.{}", word, tokens[index + 2].text), index, index + 2};
        if (!scopes.is_in_brackets() && is_given_a_value(tokens, use))
            assigned.insert(use.name);
        else if (!reads(tokens, use.last + 1, {"="})) // The key of a table.
            found.push_back(std::move(use));
    }
    std::erase_if(found, [&](const GlobalRead& read) { return assigned.contains(read.name); });
    return found;
}

} // namespace sluarun::cli
