#include "runner/cli/lint/text_warnings.hpp"

#include "protocol/base/text.hpp"
#include "protocol/slurm/job_fields.hpp"
#include "runner/cli/output/wording.hpp"

namespace sluarun::cli {
namespace {

using Names = std::vector<std::string_view>;

void find_local_functions(const Source& source, const Names& missing, std::vector<Warning>& found) {
    const Tokens tokens = source.tokens();
    for (std::size_t index = 2; index < tokens.size(); ++index)
        if (const Token& name = tokens[index];
            name.role == Token::Role::declared && std::ranges::contains(missing, name.text) &&
            (reads(tokens, index - 1, {"function"}) || reads(tokens, index + 1, {"=", "function"})))
            found.push_back({"local-function",
                             formatted("{} is local, so Slurm cannot call it.", name.text),
                             source.place(name.line), "Remove the word local."});
}

/// `name` is that of a global function which Slurm does not know.
std::optional<Warning> judge_unknown_function(const Source& source, std::string_view name,
                                              const Names& missing, const NameHints& hints) {
    const std::string_view successor = renamed(name, hints.old_names);
    std::string_view meant = successor.empty() ? nearest(name, missing, 3) : successor;
    for (const std::string_view whole : missing)
        for (const std::string_view prefix : hints.prefixes)
            if (whole.starts_with(prefix) && whole.substr(prefix.size()) == name)
                meant = whole;
    const bool is_suspect =
        !meant.empty() || (!hints.prefixes.empty() && name.starts_with(hints.prefixes.back()));
    if (!is_suspect || source.facts().defines(successor) ||
        std::ranges::count(source.tokens(), name, &Token::text) > 1) // The script uses it itself.
        return std::nullopt;
    std::string mend = meant.empty() ? formatted("{} lists the names.", hints.manual)
                                     : formatted("Rename it to {}.", meant);
    if (successor.empty())
        return Warning{"misspelt-function",
                       formatted("Slurm never calls a function named {}.", name),
                       source.place_of(name), std::move(mend)};
    return Warning{"old-function-name",
                   formatted("{} is a name from before Slurm {}, and is never called.", name,
                             hints.renamed_in),
                   source.place_of(name), std::move(mend)};
}

} // namespace

std::string_view renamed(std::string_view name, std::span<const Renaming> table) {
    const auto found = std::ranges::find(table, name, &Renaming::first);
    return found == table.end() ? "" : found->second;
}

std::vector<Warning> misnamed_functions(const Source& source, const Contract& contract,
                                        const NameHints& hints) {
    const ScriptFacts& facts = source.facts();
    const Names known = contract.names();
    Names missing = known;
    std::erase_if(missing, [&](std::string_view name) { return facts.defines(name); });

    std::vector<Warning> found;
    find_local_functions(source, missing, found);
    for (const ScriptFacts::Global& global : facts.functions)
        if (!std::ranges::contains(known, global.name))
            if (const auto warning = judge_unknown_function(source, global.name, missing, hints))
                add_new(found, {*warning});
    return found;
}

bool may_answer_zero(const Source& source) {
    return std::ranges::any_of(source.facts().affirmed, [&](const std::string& question) {
        return std::ranges::any_of(source.definition_of(question), [](const Token& token) {
            return token.text == "0" || token.text == "SUCCESS";
        });
    });
}

} // namespace sluarun::cli
