#include "runner/jobfile/json_outline.hpp"

#include "protocol/base/json.hpp"
#include "protocol/base/limits.hpp"
#include "runner/jobfile/scanning.hpp"

#include <array>

namespace sluarun::jobfile {
namespace {

constexpr std::size_t max_members = 1024;
constexpr std::size_t max_member_bytes = 4 * mebibyte;

Error expected(std::string_view wanted, std::string_view found) {
    return {
        formatted("broken JSON: expected {} at {}", wanted, in_quotes(trimmed(first_line(found))))};
}

std::string_view after_blanks(std::string_view text) {
    const auto is_blank = [](char byte) { return static_cast<unsigned char>(byte) <= ' '; };
    return {std::ranges::find_if_not(text, is_blank), text.end()};
}

/// The next bracket, quote or backslash. With `find_first_of` a large file takes 1.7 times as long.
std::size_t find_structure(std::string_view text, std::size_t from) {
    static constexpr auto is_structure = [] {
        std::array<bool, 256> table{};
        for (const unsigned char byte : std::string_view("{}[]\"\\"))
            table[byte] = true;
        return table;
    }();
    const auto found = std::find_if(text.begin() + std::min(from, text.size()), text.end(),
                                    [](unsigned char byte) { return is_structure[byte]; });
    return found - text.begin();
}

/// Removes the value, and the blanks after it, from the start of `text`.
Result<std::string_view> take_value(std::string_view& text) {
    auto value = leading_json(text);
    if (value)
        text = after_blanks(text.substr(value->size()));
    return value;
}

bool take_sign(std::string_view& text, char sign) {
    if (!text.starts_with(sign))
        return false;
    text = after_blanks(text.substr(1));
    return true;
}

/// Calls `take_item`, which removes one item from the text, for each item between the brackets.
Result<> for_each_item(std::string_view text, char opening, char closing,
                       const std::function<Result<>(std::string_view&)>& take_item) {
    if (!take_sign(text, opening))
        return expected(formatted("'{}'", opening), text);
    if (take_sign(text, closing))
        return {};
    do {
        if (auto taken = take_item(text); !taken)
            return taken;
    } while (take_sign(text, ','));
    if (!take_sign(text, closing))
        return expected(formatted("',' or '{}'", closing), text);
    return {};
}

} // namespace

Result<std::string_view> leading_json(std::string_view text) {
    if (text.substr(0, 1).find_first_of("{[\"") == nowhere) {
        const std::string_view scalar = text.substr(0, text.find_first_of(",:]} \t\r\n"));
        if (scalar.empty())
            return expected("a value", text);
        return scalar;
    }
    std::size_t depth = 0;
    bool in_string = false;
    for (std::size_t at = 0; at < text.size(); at = find_structure(text, at + 1)) {
        const char byte = text[at];
        if (byte == '"')
            in_string = !in_string;
        else if (in_string)
            at += byte == '\\' ? 1 : 0;
        else if (byte == '{' || byte == '[')
            ++depth;
        else if (byte == '}' || byte == ']')
            --depth;
        if (depth == 0 && !in_string)
            return text.substr(0, at + 1);
    }
    return Error{"the JSON is cut short, or has a bracket or quote that is never closed"};
}

Result<> for_each_element(std::string_view array,
                          const std::function<Result<>(std::string_view)>& visit) {
    return for_each_item(array, '[', ']', [&](std::string_view& text) {
        const auto element = take_value(text);
        return element ? visit(*element) : element.error();
    });
}

Result<JsonObject> JsonObject::outline(std::string_view object) {
    JsonObject outlined;
    const auto walked = for_each_item(object, '{', '}', [&](std::string_view& text) -> Result<> {
        if (outlined.members_.size() == max_members)
            return Error{formatted("a JSON object has more than {} keys", max_members)};
        const std::string_view item = text;
        const auto key = take_value(text);
        if (!key || !key->starts_with('"') || !take_sign(text, ':'))
            return expected("a quoted key and ':'", item);
        const auto value = take_value(text);
        if (!value)
            return value.error();
        outlined.members_.push_back({key->substr(1, key->size() - 2), *value});
        return {};
    });
    if (!walked)
        return walked.error();
    return outlined;
}

std::string_view JsonObject::json(std::string_view key) const {
    const auto found = std::ranges::find(members_, key, &Member::key);
    return found == members_.end() ? std::string_view() : found->json;
}

Result<Value> JsonObject::parse(std::string_view key) const {
    const std::string_view text = json(key);
    if (text.empty())
        return Value();
    if (std::ranges::count(members_, key, &Member::key) > 1)
        return Error{formatted("the key {} appears twice in one object", in_quotes(key))};
    if (text.size() > max_member_bytes)
        return Error{
            formatted("{} is larger than {} MiB", in_quotes(key), max_member_bytes / mebibyte)};
    auto value = parse_json(text);
    if (!value)
        return Error{
            formatted("broken JSON in the value of {}: {}", in_quotes(key), value.error().message)};
    return value;
}

} // namespace sluarun::jobfile
