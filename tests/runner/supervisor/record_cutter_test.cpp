#include "runner/supervisor/log/record_cutter.hpp"

#include <gmock/gmock.h>
#include <rapidcheck.h>

namespace sluarun {
namespace {

using ::testing::ElementsAre;

/// A partial record is shown with a trailing "+".
std::vector<std::string> cut(const std::string& bytes, bool ended = true, bool unbuffered = false) {
    RecordCutter cutter(Stream::standard_output, unbuffered);
    cutter.feed(bytes);
    std::vector<std::string> bodies;
    while (const auto record = cutter.next(ended))
        bodies.push_back(record->body + (record->partial ? "+" : ""));
    return bodies;
}

std::string repeated(const std::string& text, std::size_t count) {
    std::string whole;
    while (count-- > 0)
        whole += text;
    return whole;
}

TEST(RecordCutter, MakesARecordOfEachLineAndKeepsTheLastForTheEnd) {
    EXPECT_THAT(cut("a\n\nb\r\n"), ElementsAre("a\n", "\n", "b\r\n"));
    EXPECT_THAT(cut("abc"), ElementsAre("abc+"));
    EXPECT_THAT(cut("a\nbc", false), ElementsAre("a\n"));
}

TEST(RecordCutter, CutsLongLinesButNeverACharacter) {
    const std::string most(4095, 'x');
    EXPECT_THAT(cut(most + "\n"), ElementsAre(most + "\n"));
    EXPECT_THAT(cut(most + "x\n"), ElementsAre(most + "x+", "\n"));
    EXPECT_THAT(cut(most + "€\n"), ElementsAre(most + "+", "€\n"));
}

TEST(RecordCutter, CleansBeforeItCounts) {
    EXPECT_THAT(cut(std::string(1000, '\0') + "\n"),
                ElementsAre(repeated("\\u0000", 682) + "+", repeated("\\u0000", 318) + "\n"));
    EXPECT_THAT(cut("\xff \xEE\x80\x80 \xEF\xBF\xBF \xEF\xBF\xB0 \xE2"),
                ElementsAre("\uFFFD \uFFFD \uFFFD \uFFFD \uFFFD+"));
    EXPECT_THAT(cut("\xED\xA0\x80\n"), ElementsAre("\uFFFD\uFFFD\uFFFD\n"));
}

TEST(RecordCutter, UnbufferedIgnoresLinesButNotCharacters) {
    const std::string chunk(1024, 'x');
    EXPECT_THAT(cut(std::string(2500, 'x'), false, true),
                ElementsAre(chunk, chunk, std::string(452, 'x')));
    EXPECT_THAT(cut("a\nb\xE2\x82", false, true), ElementsAre("a\nb"));
}

void joined_records_equal_the_input(bool unbuffered) {
    const auto piece =
        rc::gen::element<std::string>("\n", "a", "é", "€", "😀", std::string(1021, 'x'),
                                      repeated("😀", 700), repeated("€", 1365));
    std::string text;
    for (const std::string& part : *rc::gen::container<std::vector<std::string>>(piece))
        text += part;

    RecordCutter cutter(Stream::standard_output, unbuffered);
    std::string joined;
    const auto collect = [&](bool ended) {
        while (const auto record = cutter.next(ended)) {
            RC_ASSERT(!record->body.empty() && record->body.size() <= max_record_bytes);
            RC_ASSERT((static_cast<unsigned char>(record->body.front()) & 0xC0) != 0x80);
            joined += record->body;
        }
    };
    for (std::size_t fed = 0; fed < text.size(); collect(false)) {
        const auto size = *rc::gen::element<std::size_t>(1, 2, 3, 1000, 4095, 4097, 70000);
        cutter.feed(std::string_view(text).substr(fed, size));
        fed += size;
    }
    collect(true);
    RC_ASSERT(joined == text);
}

TEST(RecordCutter, JoinedRecordsEqualValidInputHoweverItArrives) {
    ::setenv("RC_PARAMS", "seed=1 max_success=200", 0);
    EXPECT_TRUE(rc::check(joined_records_equal_the_input));
}

} // namespace
} // namespace sluarun
