#include "runner/cli/lint/name_warnings.hpp"

#include "protocol/base/text.hpp"
#include "runner/cli/lint/globals.hpp"
#include "runner/cli/lint/text_warnings.hpp"
#include "runner/cli/output/wording.hpp"

#include <set>

namespace sluarun::cli {
namespace {

constexpr Renaming gone_since_lua_5_1[] = {{"getfenv", "_ENV"},
                                           {"loadstring", "load"},
                                           {"math.mod", "math.fmod"},
                                           {"math.pow", "the ^ operator"},
                                           {"module", "a table that the file returns"},
                                           {"setfenv", "_ENV"},
                                           {"string.gfind", "string.gmatch"},
                                           {"table.foreach", "pairs"},
                                           {"table.foreachi", "ipairs"},
                                           {"table.getn", "the # operator"},
                                           {"table.maxn", "the # operator"},
                                           {"unpack", "table.unpack"}};

/// A script that looks at this has been written for several versions.
bool knows_of_versions(Tokens tokens) {
    return std::ranges::contains(tokens, "_VERSION", &Token::text);
}

/// As in `table.unpack or unpack`.
bool is_tested(Tokens tokens, const GlobalRead& read) {
    const auto is_followed_by = [&](std::string_view word) {
        return reads(tokens, read.last + 1, {word});
    };
    return is_followed_by("or") || is_followed_by("and") ||
           (reads(tokens, read.first - 1, {"or"}) && !is_followed_by("(")) ||
           ((reads(tokens, read.first - 1, {"if"}) || reads(tokens, read.first - 1, {"not"})) &&
            is_followed_by("then"));
}

std::string mend_for(const Source& source, std::string_view name) {
    std::set<std::string_view> declared;
    for (const Token& token : source.tokens())
        if (token.role == Token::Role::declared)
            declared.insert(token.text);
    if (declared.contains(name))
        return "The local of that name is not visible here: declare it earlier, or further out.";
    for (const ScriptFacts::Global& function : source.facts().functions)
        declared.insert(function.name);
    const std::string_view meant = nearest(name, std::vector(std::from_range, declared));
    return meant.empty() ? "Check its spelling, or define it."
                         : formatted("Did you mean {}?", meant);
}

bool is_compared_with(Tokens tokens, std::size_t last, std::string_view value) {
    return reads(tokens, last + 1, {"==", value}) || reads(tokens, last + 1, {"~=", value});
}

/// The line on which the result of the call at `start` is compared with 0 alone; else 0.
int line_of_comparison(Tokens tokens, std::size_t start) {
    constexpr std::size_t reach = 500;
    const Tokens rest = tokens.subspan(start, std::min(tokens.size() - start, reach));
    std::size_t end = 3;
    for (int depth = 1; depth > 0 && ++end < rest.size();)
        depth += int{rest[end].text == "("} - int{rest[end].text == ")"};
    if (is_compared_with(rest, end, "0"))
        return rest[end].line;
    if (!reads(tokens, start - 1, {"="}) || reads(tokens, start - 3, {","}) || start < 2)
        return 0;
    int line = 0;
    for (const std::size_t use : uses_of(tokens[start - 2].text, rest)) {
        if (is_compared_with(rest, use, "true"))
            return 0;
        if (reads(rest, use + 1, {"="}))
            break;
        if (line == 0 && is_compared_with(rest, use, "0"))
            line = rest[use].line;
    }
    return line;
}

} // namespace

std::vector<Warning> undefined_names(const Source& source, const Notes& undefined) {
    if (undefined.empty())
        return {};
    const Tokens tokens = source.tokens();
    std::vector<GlobalRead> unknown = global_reads(tokens);
    std::erase_if(unknown, [&](const GlobalRead& read) { return !undefined.contains(read.name); });
    std::set<std::string_view> dealt_with;
    for (const GlobalRead& read : unknown)
        if (!renamed(read.name, gone_since_lua_5_1).empty() &&
            (is_tested(tokens, read) || knows_of_versions(tokens)))
            dealt_with.insert(read.name);

    constexpr std::size_t most = 20;
    std::vector<Warning> found;
    for (const GlobalRead& read : unknown) {
        if (found.size() == most || !dealt_with.insert(read.name).second)
            continue;
        const std::string place = source.place(tokens[read.first].line);
        if (const auto successor = renamed(read.name, gone_since_lua_5_1); !successor.empty())
            found.push_back({"lua-5.1",
                             formatted("{} is from Lua 5.1, and sluarun runs Lua 5.4.", read.name),
                             place, formatted("Use {}.", successor)});
        else
            found.push_back(
                {"undefined-name",
                 formatted("{} is not defined, and so is nil.", shortened(read.name, 80)), place,
                 mend_for(source, read.name)});
    }
    return found;
}

std::vector<Warning> old_execute_results(const Source& source) {
    const Tokens tokens = source.tokens();
    std::vector<Warning> found;
    for (std::size_t index = 0; index < tokens.size(); ++index)
        if (reads(tokens, index, {"os", ".", "execute", "("}))
            if (const int line = line_of_comparison(tokens, index); line != 0)
                add_new(found,
                        {{"lua-5.1",
                          "os.execute gives 0 for success only in Lua 5.1. sluarun runs Lua 5.4, "
                          "where it gives true.",
                          source.place(line), "Accept both: result == true or result == 0."}});
    return knows_of_versions(tokens) ? std::vector<Warning>() : found;
}

} // namespace sluarun::cli
