#include "runner/cli/lint/tokens.hpp"

#include <algorithm>
#include <string>

namespace sluarun::cli {
namespace {

using Role = Token::Role;

bool is_in_name(unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_';
}

// These three give the length of what `text` starts with.

/// Zero unless it is [[...]], [=[...]=] and so on.
std::size_t long_bracket_length(std::string_view text) {
    const std::size_t second = text.find_first_not_of('=', 1);
    if (!text.starts_with('[') || second == text.npos || text[second] != '[')
        return 0;
    const std::string closing = ']' + std::string(second - 1, '=') + ']';
    const std::size_t end = text.find(closing, second);
    return end == text.npos ? text.size() : end + closing.size();
}

std::size_t comment_length(std::string_view text) {
    const std::size_t bracketed = long_bracket_length(text.substr(2));
    return bracketed > 0 ? 2 + bracketed : std::min(text.find_first_of("\r\n"), text.size());
}

std::size_t token_length(std::string_view text) {
    const char first = text.front();
    std::size_t end = 1;
    if (is_in_name(first)) {
        while (end < text.size() &&
               (is_in_name(text[end]) || (std::isdigit(first) && text[end] == '.')))
            ++end;
        return end;
    }
    if (first == '"' || first == '\'') {
        while (end < text.size() && text[end] != first)
            end += text[end] == '\\' ? 2 : 1;
        return std::min(end + 1, text.size());
    }
    if (first == '[')
        return std::max<std::size_t>(long_bracket_length(text), 1);
    for (const std::string_view symbol : {"...", "..", "==", "~=", "<=", ">=", "::"})
        if (text.starts_with(symbol))
            return symbol.size();
    return 1;
}

/// As in Lua, CR LF is one and a lone CR is one.
int line_ends_in(std::string_view text, std::size_t length) {
    int count = 0;
    for (std::size_t at = 0; at < length; ++at)
        if (text[at] == '\n' || (text[at] == '\r' && !text.substr(at).starts_with("\r\n")))
            ++count;
    return count;
}

void assign_roles(std::vector<Token>& tokens) {
    bool in_heading = false; // Between `function` and its first parameter.
    Token before;
    Token last;
    for (Token& token : tokens) {
        const bool is_declared = last.text == "local" || last.text == "for" ||
                                 (last.text == "function" && before.text == "local") ||
                                 (last.text == "," && before.role == Role::declared) ||
                                 (last.text == "(" && in_heading);
        if (is_in_name(token.text.front()) && !std::isdigit(token.text.front()))
            token.role = last.text == "." || last.text == ":" ? Role::member
                         : is_declared                        ? Role::declared
                                                              : Role::name;
        in_heading = token.text == "function" || (in_heading && last.text != "(");
        before = last;
        last = token;
    }
}

} // namespace

std::vector<Token> tokenize(std::string_view source) {
    std::vector<Token> tokens;
    for (int line = 1; !source.empty();) {
        std::size_t length = 1;
        if (source.starts_with("--")) {
            length = comment_length(source);
        } else if (static_cast<unsigned char>(source.front()) > ' ') {
            length = token_length(source);
            tokens.push_back({source.substr(0, length), line});
        }
        line += line_ends_in(source, length);
        source.remove_prefix(length);
    }
    assign_roles(tokens);
    return tokens;
}

bool reads(Tokens tokens, std::size_t index, std::initializer_list<std::string_view> texts) {
    return index < tokens.size() && texts.size() <= tokens.size() - index &&
           std::ranges::equal(texts, tokens.subspan(index, texts.size()), {}, {}, &Token::text);
}

Tokens first_block(Tokens tokens) {
    int depth = 0;
    for (std::size_t index = 0; index < tokens.size(); ++index) {
        const std::string_view word = tokens[index].text;
        if (word == "function" || word == "if" || word == "do")
            ++depth;
        else if (word == "end" && --depth == 0)
            return tokens.first(index + 1);
    }
    return tokens;
}

std::vector<std::size_t> uses_of(std::string_view variable, Tokens tokens) {
    std::vector<std::size_t> uses;
    for (std::size_t index = 0; index < tokens.size(); ++index) {
        if (tokens[index].text != variable || tokens[index].role == Role::member)
            continue;
        if (tokens[index].role == Role::declared)
            break;
        uses.push_back(index);
    }
    return uses;
}

} // namespace sluarun::cli
