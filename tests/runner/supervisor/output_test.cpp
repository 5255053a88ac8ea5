// What scripts print reaches the log whole and attributed, and can harm neither it nor other calls.
#include "protocol/base/json.hpp"
#include "protocol/posix/descriptor.hpp"
#include "tests/support/host_test.hpp"

#include <gmock/gmock.h>

#include <fcntl.h>
#include <sys/stat.h>

#include <atomic>

namespace sluarun::test {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;

class Output : public HostTest {
protected:
    static std::string joined(const Pending<StartResult>& call, Stream stream) {
        std::string text;
        for (const OutputRecord& record : call.seen<OutputRecord>())
            text += record.stream == stream ? record.body : "";
        return text;
    }

    static std::size_t peak_kibibytes(pid_t pid) {
        const std::string status = content_of("/proc/" + std::to_string(pid) + "/status");
        return std::stoul(status.substr(status.find("VmHWM:") + 6));
    }
};

TEST_F(Output, ALineOfAMegabyteAndAnUnterminatedOneSurviveACrash) {
    open_with("slurm.log_info(('é'):rep(500000)) io.write('a\\nlast') io.stderr:write('why') "
              "os.execute('kill -SEGV $PPID')");
    const auto call = start(make_job(5));
    EXPECT_EQ(call.get().ending, Ending::signalled);
    EXPECT_EQ(joined(call, Stream::log).size(), 1'000'000);
    EXPECT_EQ(joined(call, Stream::standard_output), "a\nlast");
    EXPECT_EQ(joined(call, Stream::standard_error), "why");
    ASSERT_TRUE(logged("slurm_switch_job_start JobId=5 stdout (partial): last"));
    const std::string text = log();
    EXPECT_EQ(std::ranges::count(text, '\xA9'), 500'000);
}

TEST_F(Output, NeitherAScriptNorAJobCanForgeALineOrMoveTheCursor) {
    options.settings.log_file = scratch.path("log");
    open_with("print(job.comment) io.write(job.comment) error(job.comment)");
    JobRecord job = make_job(5, "n1\n[forged] \x1b[2J");
    job.set("comment", "x\r\x1b[2J\xc2\x9b\x9b\n[forged] info: teardown ok");
    start(job).get();
    client.reset();
    EXPECT_GE(scratch.lines("log").size(), 6);
    for (const std::string& line : scratch.lines("log")) {
        EXPECT_THAT(line, ::testing::StartsWith("[20"));
        EXPECT_EQ(line.find_first_of("\r\x1b\x9b"), std::string::npos) << line;
    }
}

TEST_F(Output, JsonRecordsHaveTheRelaysKeysAndTheClosingOneComesLast) {
    options.settings.log_file = scratch.path("log");
    options.settings.log_format = LogFormat::json;
    options.context.cluster = "c1";
    open_with("slurm.error('bad') slurm.log_debug('hidden') io.write('tail\\27') return 3");
    const Sluid sluid = start(make_job(5)).get().sluid;
    client.reset();
    std::vector<std::string> shown;
    for (const std::string& line : scratch.lines("log")) {
        const Value record = *parse_json(line);
        if (record.at("function") != Value("slurm_switch_job_start"))
            continue;
        EXPECT_EQ(record.at("v"), Value(1));
        EXPECT_GT(*record.at("time").as<std::int64_t>(), 1'000'000'000'000'000'000);
        EXPECT_TRUE(record.at("call_id").as<std::int64_t>());
        const Value& slurm = record.at("slurm");
        EXPECT_EQ((List{slurm.at("cluster"), slurm.at("job_id"), slurm.at("sluid")}),
                  (List{"c1", 5, to_string(sluid)}));
        shown.push_back(
            to_json(List{record.at("type"), record.at("stream"), record.at("body"),
                         record.at("partial"), record.at("outcome"), record.at("code")}));
    }
    EXPECT_THAT(shown, ElementsAre(R"(["log","log","bad",null,null,null])",
                                   R"(["log","stdout","tail\u001b",true,null,null])",
                                   R"(["call_end",null,null,null,"returned",3])"));
}

TEST_F(Output, UnbufferedOutputDoesNotWaitForItsNewline) {
    options.settings.unbuffered = true;
    open_with("io.write('half') await('go') return 0");
    const auto call = start(make_job(5));
    EXPECT_TRUE(logged("stdout: half"));
    scratch.write("go", "");
    EXPECT_EQ(call.get().code, 0);
}

TEST_F(Output, AGigabyteArrivesWholeInBoundedMemoryWhileOtherCallsGoOn) {
    options.hooks.log = nullptr;
    options.settings.timeout = 240s;
    open_with("if job.job_id == 1 then local line = ('x'):rep(99999) .. '\\n' "
              "for _ = 1, 10000 do io.write(line) end await('go') end return 0");
    const auto bytes = std::make_shared<std::atomic<std::size_t>>();
    Pending<StartResult> flood;
    client->start_job(make_job(1), flood.callback(), [bytes](const Progress& progress) {
        if (const auto* record = std::get_if<OutputRecord>(&progress))
            *bytes += record->body.size();
    });
    std::uint32_t job = 1;
    ASSERT_TRUE(eventually(
        [&] { return start(make_job(++job)).get().code != 0 || *bytes == 1'000'000'000; }, 200s));
    EXPECT_EQ(*bytes, 1'000'000'000);
    EXPECT_GT(job, 10);
    EXPECT_LT(peak_kibibytes(process_named("sluarun-supervisor")), 64 * 1024);
    scratch.write("go", "");
    EXPECT_EQ(flood.get().code, 0);
}

TEST_F(Output, AFileLogLosesNoLineOfAFlood) {
    options.settings.log_file = scratch.path("log");
    open_with("os.execute('seq 100000') return 0");
    Pending<StartResult> flood;
    client->start_job(make_job(1), flood.callback());
    flood.get();
    EXPECT_TRUE(eventually([&] { return scratch.lines("log").size() == 100'001; }));
}

TEST_F(Output, AStalledLogDelaysNoDeadlineOrTeardownAndItsLossesAreCounted) {
    options.settings.log_file = scratch.path("log");
    ::mkfifo(options.settings.log_file.c_str(), 0600);
    const Descriptor never_read(::open(options.settings.log_file.c_str(), O_RDWR | O_CLOEXEC));
    options.settings.timeout = 3s;
    open_with("local line = ('x'):rep(4000) .. '\\n' while true do io.write(line) end",
              "print('tearing down') note('teardown') return 0");
    std::uint32_t job = 0;
    do {
        Pending<StartResult> flood;
        client->start_job(make_job(++job), flood.callback());
        ASSERT_EQ(flood.get().ending, Ending::timed_out);
    } while (client->status()->dropped_log_records == 0 && job < 10);
    EXPECT_LT(job, 10);
    EXPECT_TRUE(noted("teardown"));
    client.reset();
}

} // namespace
} // namespace sluarun::test
