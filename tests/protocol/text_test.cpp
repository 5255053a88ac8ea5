// The formats that people read and write: sluids, hostlists, settings, JSON and job fields.
#include "protocol/base/json.hpp"
#include "protocol/base/text.hpp"
#include "protocol/settings/settings.hpp"
#include "protocol/settings/settings_file.hpp"
#include "protocol/slurm/hostlist.hpp"
#include "protocol/slurm/job_record.hpp"
#include "tests/protocol/any_value.hpp"
#include "tests/protocol/examples.hpp"

#include <gmock/gmock.h>

namespace sluarun::test {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::StartsWith;

std::string shown(const Settings& settings, std::string_view name) {
    return std::ranges::find(all_settings(), name, &Setting::name)->show(settings);
}

TEST(Sluid, HasSlurmsText) {
    for (const auto& [bits, text] : std::map<std::uint64_t, std::string>{
             {0xbc064b4483ea1000, "sBR1JB8J1YM400"},
             {0, "s0000000000000"},
             {1, "s0000000000001"},
             {0xffffffffffffffff, "sFZZZZZZZZZZZZ"},
         }) {
        EXPECT_EQ(to_string(Sluid{bits}), text);
        EXPECT_EQ(parse_sluid(text), Sluid{bits});
    }
}

TEST(Sluid, IsReadAsLenientlyAsInSlurm) {
    for (const char* text : {"Sbr1jb8j1ym400", "sBRIJB8JlYM4Oo", "sVR1JB8J1YM400"})
        EXPECT_EQ(parse_sluid(text), Sluid{0xbc064b4483ea1000}) << text;
    for (const char* text :
         {"", "sBR1JB8J1YM40", "sBR1JB8J1YM4000", "xBR1JB8J1YM400", "sBR1JB8J1YM40U"})
        EXPECT_EQ(parse_sluid(text), std::nullopt) << text;
}

TEST(Sluid, ASeriesRisesEvenIfTheClockGoesBack) {
    const std::chrono::system_clock::time_point now(1'800'000'000'000ms);
    SluidSeries series(0xffffffff);
    Sluid last = series.next(now);
    EXPECT_EQ(creation_time(last), now);
    for (int count = 0; count < 2000; ++count) {
        const Sluid next = series.next(now - count * 1ms);
        ASSERT_GT(next, std::exchange(last, next));
    }
}

TEST(Hostlist, ExpandsAsInSlurm) {
    for (const auto& [expression, expected] : Examples{
             {"", ""},
             {"n[1-3]", "n1 n2 n3"},
             {"n[08-11]", "n08 n09 n10 n11"},
             {"n[8-011]", "n8 n9 n10 n11"},
             {"n[3,1-2]", "n3 n1 n2"},
             {"n[1-2]x[3-4]", "n1x3 n1x4 n2x3 n2x4"},
             {"a[0-1]b[0-1]c[0-1]", "a0b0c0 a0b0c1 a1b0c0 a1b0c1 a0b1c0 a0b1c1 a1b1c0 a1b1c1"},
             {"n[1-2]-ib", "n1-ib n2-ib"},
             {"a,b c,,d\te\n", "a b c d e"},
             {"n1,n1,n2", "n1 n1 n2"},
             {"[1-3]", "1 2 3"},
             {"n[1-]", "n1"},
             {"n1-3,n1]", "n1-3 n1]"},
         }) {
        const std::vector<std::string> hosts = *expand_hostlist(expression);
        std::string joined;
        for (const std::string& host : hosts)
            joined.append(host).push_back(' ');
        EXPECT_EQ(trimmed(joined), expected);
        EXPECT_EQ(*count_hosts(expression), hosts.size());
    }
}

TEST(Hostlist, OneBadItemFailsTheWhole) {
    for (const std::string item :
         {"n[3-1]", "n[1-", "n[]", "n[1,]", "n[a-b]", "n[-1]", "n[[1]]", "n[99999999999999999999]"})
        EXPECT_THAT(refusal(expand_hostlist("ok," + item)), StartsWith("invalid hostlist")) << item;
}

TEST(Hostlist, OneRangeMayHoldAllTheHostsThatAreAllowed) {
    EXPECT_EQ(*count_hosts("n[1-1048576]"), 1048576);
    for (const char* list : {"n[0-1048576]", "n[0-18446744073709551615]"})
        EXPECT_THAT(refusal(count_hosts(list)), ::testing::HasSubstr("limit of 1048576 hosts"));
}

TEST(Text, ADecimalHasAnExponentOnlyIfItIsVerySmallOrVeryLarge) {
    for (const auto& [number, text] : std::map<double, std::string>{
             {0, "0"},
             {100'000, "100000"},
             {-0.1, "-0.1"},
             {0.0001, "0.0001"},
             {0.000012, "1.2e-05"},
             {1e15, "1000000000000000"},
             {1e16, "1e+16"},
             {-0.00012345678901234567, "-0.00012345678901234567"},
             {-2.2250738585072014e-308, "-2.2250738585072014e-308"},
         })
        EXPECT_EQ(decimal(number), text);
}

TEST(Text, ACutFallsBetweenCharacters) {
    const std::string text = "a\u00e9\u20ac\U0001F600";
    std::vector<std::size_t> sizes;
    for (std::size_t bytes = 0; bytes <= text.size() + 1; ++bytes)
        sizes.push_back(cut_to(text, bytes).size());
    EXPECT_THAT(sizes, ::testing::ElementsAre(0, 1, 1, 3, 3, 3, 6, 6, 6, 6, 10, 10));
    EXPECT_EQ(cut_to("\x80\x80\x80", 2), "\x80\x80");
}

TEST(Hostlist, ANamesLengthIsThatOfItsLongestNumber) {
    const std::string prefix(254, 'n');
    EXPECT_EQ(*count_hosts(prefix + "[8-9]"), 2);
    EXPECT_THAT(refusal(count_hosts(prefix + "[8-10]")), HasSubstr("longer than 255 bytes"));
}

TEST(Hostlist, TheLimitIsCheckedBeforeExpanding) {
    EXPECT_EQ(*count_hosts("n[1-16]x[0-65535]"), max_hosts);
    for (const char* expression :
         {"n[1-16]x[0-65535],one", "[0-65535][0-65535][0-65535][0-65535][0-65535]"})
        EXPECT_THAT(refusal(expand_hostlist(expression)), HasSubstr("limit of 1048576"));
}

TEST(Settings, HaveTheDocumentedDefaultsAndReadBackWhatTheyShow) {
    Settings settings;
    for (const Setting& setting : all_settings())
        EXPECT_EQ(refusal(apply_setting(settings, setting.name, setting.show({}))), "accepted");
    for (const auto& [name, value] : Examples{{"jobs", "network"},
                                              {"partitions", ""},
                                              {"timeout", "10"},
                                              {"kill-wait", "1"},
                                              {"retries", "2"},
                                              {"retry-interval", "30"},
                                              {"drain-on-failure", "true"},
                                              {"max-calls", "256"},
                                              {"max-queue", "65536"},
                                              {"queue-timeout", "60"},
                                              {"memory-limit", "512"},
                                              {"reconcile-interval", "60"},
                                              {"orphan-grace", "120"},
                                              {"sync-timeout", "60"}})
        EXPECT_EQ(shown(settings, name), value) << name;
}

TEST(Settings, AcceptTheUsualSpellings) {
    for (const auto& [name, text, value] : std::vector<std::array<std::string, 3>>{
             {"timeout", "0.25", "0.25"},
             {"retries", "0", "0"},
             {"memory-limit", "2G", "2048"},
             {"memory-limit", "1.5 GiB", "1536"},
             {"memory-limit", "2048kb", "2"},
             {"drain-on-failure", "No", "false"},
             {"log-level", "DEBUG2", "debug2"},
             {"log-format", "json", "json"},
             {"jobs", "All", "all"},
             {"partitions", "gpu, Big-Mem ,ib,", "gpu,Big-Mem,ib"},
         }) {
        Settings settings;
        EXPECT_EQ(refusal(apply_setting(settings, name, text)), "accepted");
        EXPECT_EQ(shown(settings, name), value);
    }
}

TEST(Settings, ABadValueIsRefusedByName) {
    Settings settings;
    for (const auto& [name, text] : Examples{{"timeout", "0"},
                                             {"timeout", "-1"},
                                             {"timeout", "1e99"},
                                             {"timeout", "nan"},
                                             {"timeout", "5s"},
                                             {"timeout", ""},
                                             {"retries", "1.5"},
                                             {"max-calls", "0"},
                                             {"memory-limit", "1k"},
                                             {"memory-limit", "5 bananas"},
                                             {"unbuffered", "maybe"},
                                             {"jobs", "some"},
                                             {"partitions", "gpu ib"},
                                             {"partitions", "gpu,,ib"},
                                             {"partitions", "[gpu]"},
                                             {"partitions", "gpu,\xC2\xA0ib"},
                                             {"log-level", "loud"}})
        EXPECT_THAT(refusal(apply_setting(settings, name, text)), StartsWith(name + " must be "));
    EXPECT_EQ(settings.timeout, 10s);
}

TEST(SettingsFile, IsReadAsPeopleSaveIt) {
    Settings settings;
    ASSERT_TRUE(
        apply_settings_file(settings,
                            "\xEF\xBB\xBF# Fabric\r\n\r\n# Old Mac\r\ttimeout=2.5  # seconds\r\n"
                            "state-dir = \"my #state\" # ours\r\nlog-file = /var/log/a#b",
                            "/etc/slurm/sluarun.conf"));
    EXPECT_EQ(settings.timeout, 2500ms);
    EXPECT_EQ(settings.script, "/etc/slurm/switch.lua");
    EXPECT_EQ(settings.key_file, "/etc/slurm/sluarun.key");
    EXPECT_EQ(settings.log_file, "/var/log/a#b");
    EXPECT_EQ(listening_socket(settings), "/etc/slurm/my #state/sluarun.sock");
}

TEST(SettingsFile, AMistakeIsReportedWithItsLine) {
    for (const auto& [text, message] : Examples{
             {"\r\ntimeuot = 1", "a.conf:2: unknown setting 'timeuot'"},
             {"$ cat a.conf", "a.conf:1: expected 'name = value', found '$ cat a.conf'"},
             {"retries = 1\nretries = 2", "a.conf:2: retries is set twice"},
             {"state-dir = '/my state", "a.conf:1: the quote in ''/my state' is not closed"},
             {"state-dir = '/my' state", "a.conf:1: 'state' follows the closing quote"},
             {std::string("socket = /a\0b", 13), "a.conf:1: socket must be a path without NUL"},
             {"timeout = 1,5", "a.conf:1: timeout must be"},
         }) {
        Settings settings;
        EXPECT_THAT(refusal(apply_settings_file(settings, text, "a.conf")), StartsWith(message));
    }
}

TEST(Json, KeepsTheOrderOfKeysAndTheLastOfARepeatedOne) {
    EXPECT_EQ(to_json(*parse_json(R"({"b":1,"a":2.0,"b":18446744073709551615})")),
              R"({"b":1.8446744073709552e+19,"a":2.0})");
    EXPECT_EQ(to_json("\xff"), "\"\xef\xbf\xbd\"");
    for (const char* text : {"", "{", "1 2", "1e999", "\"\xff\""})
        EXPECT_FALSE(parse_json(text)) << text;
    EXPECT_THAT(refusal(parse_json(std::string(100'000, '['))), HasSubstr("deeper than 200"));
}

TEST(JobRecord, ChecksFieldsFromOutside) {
    const Value fields = *parse_json(R"({"billable_tres":2.0,"job_id":5,"nodes":"n1"})");
    EXPECT_EQ(JobRecord::from_value(fields)->to_value(), fields);
    for (const auto& [text, message] : Examples{
             {"[]", "must be an object"},
             {R"({"jobid":5})", "no field 'jobid'"},
             {R"({"job_id":4294967296})", "job_id must be an integer from"},
             {R"({"nodes":5})", "nodes must be a string"},
             {R"({"sluid":"5"})", "sluid must be a sluid"},
             {R"({"gres_detail_str":[1]})", "must be a list of strings"},
         })
        EXPECT_THAT(refusal(JobRecord::from_value(*parse_json(text))), HasSubstr(message));
}

TEST(Printable, LeavesNothingThatMovesACursor) {
    EXPECT_EQ(printable("a\tb\r\n\x1b[2J\xc3\xa9\xc2\x9b\xff\xc3"),
              "a\tb\\r\\n\\x1b[2J\xc3\xa9\\xc2\\x9b\\xff\\xc3");
}

} // namespace
} // namespace sluarun::test
