#include "runner/supervisor/log/record_cutter.hpp"

#include "protocol/base/utf8.hpp"

#include <algorithm>
#include <utility>

namespace sluarun {
namespace {

bool is_for_interchange(char32_t code) {
    const bool private_use = (code >= 0xE000 && code <= 0xF8FF) || code >= 0xF0000;
    const bool noncharacter = (code >= 0xFDD0 && code <= 0xFDEF) || (code & 0xFFFE) == 0xFFFE;
    return !private_use && !noncharacter && (code < 0xFFF0 || code > 0xFFF8);
}

std::string_view cleaned(const Character& character, std::string_view bytes) {
    if (character.form != Character::Form::valid || !is_for_interchange(character.code))
        return "\xEF\xBF\xBD";
    return character.code == 0 ? "\\u0000" : bytes;
}

bool is_plain_ascii(char byte) {
    return static_cast<signed char>(byte) > 0;
}

} // namespace

void RecordCutter::feed(std::string_view bytes) {
    held_.erase(0, std::exchange(taken_, 0));
    held_ += bytes;
}

std::optional<OutputRecord> RecordCutter::next(bool ended) {
    const std::string_view held = std::string_view(held_).substr(taken_);
    const std::size_t limit = unbuffered_ ? max_unbuffered_record_bytes : max_record_bytes;
    std::string_view span = held.substr(0, limit);
    if (!unbuffered_) {
        const std::size_t newline = span.find('\n');
        if (newline != std::string_view::npos)
            span = span.substr(0, newline + 1);
        else if (span.size() < limit && !ended)
            return std::nullopt;
    }

    const bool nothing_follows = ended && span.size() == held.size();
    std::size_t used = std::ranges::find_if_not(span, is_plain_ascii) - span.begin();
    OutputRecord record{.stream = stream_, .body = std::string(span.substr(0, used))};
    while (used < span.size()) {
        const Character character = first_character(span.substr(used));
        if (character.form == Character::Form::unfinished && !nothing_follows)
            break;
        const std::string_view text = cleaned(character, span.substr(used, character.length));
        if (record.body.size() + text.size() > max_record_bytes)
            break;
        record.body += text;
        used += character.length;
    }
    if (used == 0)
        return std::nullopt;
    taken_ += used;
    record.partial = !unbuffered_ && !record.body.ends_with('\n');
    return record;
}

} // namespace sluarun
