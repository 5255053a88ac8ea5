#include "runner/cli/lint/source.hpp"

#include "protocol/base/limits.hpp"
#include "protocol/base/text.hpp"
#include "protocol/posix/io.hpp"

#include <algorithm>

namespace sluarun::cli {

Source::Source(std::filesystem::path path, ScriptFacts facts)
    : path_(std::move(path)), facts_(std::move(facts)) {
    if (auto text = read_file(path_, max_script_bytes))
        text_ = *std::move(text);
    std::string_view code = without_byte_order_mark(text_);
    if (code.starts_with('#'))
        code.remove_prefix(first_line(code).size());
    if (!code.starts_with("\033Lua") && !code.starts_with("\n\033Lua"))
        tokens_ = tokenize(code);
}

int Source::line_of(std::string_view function) const {
    const auto found = std::ranges::find(facts_.functions, function, &ScriptFacts::Global::name);
    return found == facts_.functions.end() ? 0 : found->line;
}

Tokens Source::definition_of(std::string_view function) const {
    const int line = line_of(function);
    std::vector<std::size_t> starts;
    for (std::size_t index =
             std::ranges::lower_bound(tokens_, line, {}, &Token::line) - tokens_.begin();
         index < tokens_.size() && tokens_[index].line == line; ++index)
        if (tokens_[index].text == "function")
            starts.push_back(index);
    if (starts.size() > 1)
        std::erase_if(starts, [&](std::size_t index) {
            return !reads(tokens_, index + 1, {function}) &&
                   !reads(tokens_, index - 2, {function, "="});
        });
    return starts.empty() ? Tokens() : first_block(tokens().subspan(starts.back()));
}

std::string Source::place(int line) const {
    return line > 0 ? formatted("{}:{}", path_.string(), line) : path_.string();
}

std::string Source::place_of(std::string_view function) const {
    return place(line_of(function));
}

std::string Source::place_of_assignment(std::string_view global) const {
    int line = 0;
    for (const std::size_t index : uses_of(global, tokens_))
        if (reads(tokens_, index + 1, {"="}))
            line = tokens_[index].line;
    return place(line);
}

std::string Source::place_in(std::string_view error) const {
    // Lua keeps only the end of a long path.
    const std::string mark = formatted("/{}:", path_.filename().string());
    const std::size_t start = error.find(mark);
    const std::string_view rest = start == error.npos ? "" : error.substr(start + mark.size());
    return place(parse_number<int>(rest.substr(0, rest.find(':'))).value_or(0));
}

} // namespace sluarun::cli
