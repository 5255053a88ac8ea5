// The cutting of a script's output into records.
#include "protocol/base/utf8.hpp"
#include "runner/supervisor/log/record_cutter.hpp"
#include "tests/fuzz/target.hpp"

namespace sluarun::fuzz {
namespace {

bool is_utf8(std::string_view text) {
    while (!text.empty() && first_character(text).form == Character::Form::valid)
        text.remove_prefix(first_character(text).length);
    return text.empty();
}

std::string cut_and_joined(const std::vector<std::string_view>& pieces, bool unbuffered) {
    RecordCutter cutter(Stream::standard_output, unbuffered);
    std::string joined;
    const auto collect = [&](bool ended) {
        while (const auto record = cutter.next(ended)) {
            const std::string& body = record->body;
            require(!body.empty() && body.size() <= max_record_bytes, "a record has a legal size");
            require(is_utf8(body), "a record is UTF-8");
            require(unbuffered ||
                        body.find('\n') == (record->partial ? body.npos : body.size() - 1),
                    "a record is one line, or a part of one that says so");
            joined += body;
        }
    };
    for (const std::string_view piece : pieces) {
        cutter.feed(piece);
        collect(false);
    }
    collect(true);
    require(cutter.empty(), "nothing is held back at the end");
    return joined;
}

/// Each character is kept or replaced by a mark; ASCII other than NUL is always kept.
bool is_cleaned_form(std::string_view cleaned, std::string_view input) {
    while (!input.empty()) {
        const std::string_view character = input.substr(0, first_character(input).length);
        input.remove_prefix(character.size());
        const bool is_ascii = static_cast<unsigned char>(character[0]) < 0x80;
        std::string_view expected = character[0] == '\0' ? "\\u0000" : character;
        if (!is_ascii && cleaned.starts_with("\uFFFD"))
            expected = "\uFFFD";
        if (!cleaned.starts_with(expected))
            return false;
        cleaned.remove_prefix(expected.size());
    }
    return cleaned.empty();
}

void check(std::string_view input) {
    const std::string joined = cut_and_joined({input}, false);
    require(is_cleaned_form(joined, input), "the joined records are the input");
    const bool unbuffered = input.size() % 2 == 0;
    require(cut_and_joined(in_pieces(input), unbuffered) == joined,
            "the text does not depend on how it arrives");
}

std::vector<std::string> seeds() {
    return {"a line\n\né € 😀 \xff \xEE\x80\x80 \xE2\x82", std::string(700, '\0'),
            std::string(max_record_bytes - 2, 'x') + "😀\n",
            std::string(max_unbuffered_record_bytes - 1, 'x') + "€"};
}

} // namespace

const Target records_target{"records", check, seeds};

} // namespace sluarun::fuzz
