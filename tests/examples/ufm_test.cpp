// The UFM example over TLS, against its stand-in.
#include "tests/runner/cli/command_test.hpp"

#include <csignal>

namespace sluarun::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::MatchesRegex;
using testing::Not;
using testing::SizeIs;

const std::string example = SLUARUN_SOURCE_DIR "/scripts/examples/ufm/";
constexpr const char* management = "0x7fff management";

class Ufm : public CommandTest {
protected:
    Ufm() {
        ::setenv("UFM_CONFIG", scratch.path("ufm.yaml").c_str(), 1);
        scratch.write("switch.lua", content_of(example + "switch.lua"));
        scratch.write("sluarun.conf", "state-dir = state\ntimeout = 120\nlog-file = log\nlog-level "
                                      "= debug4\norphan-grace = 0\n");
    }

    void TearDown() override {
        for (std::optional<Program>* program : {&service, &stand_in})
            if (*program) {
                (*program)->signal(SIGTERM);
                (*program)->wait();
            }
    }

    void make_certificate(const std::string& subject) const {
        const Finished made = shell(
            "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=ufm "
            "-keyout server.key -out server.pem -addext subjectAltName=" +
            subject);
        EXPECT_EQ(made.status, 0) << made.err;
    }

    void start_stand_in(const std::string& subject = "IP:127.0.0.1") {
        make_certificate(subject);
        stand_in.emplace(Launch{
            .arguments = {"lua5.4", example + "stand-in.lua", scratch.folder(), "n1", "n2"}});
        ASSERT_TRUE(eventually([&] { return scratch.has("ufm.yaml"); })) << stand_in->err();
    }

    void serve() {
        service.emplace(launch({"serve", "--config", "sluarun.conf"}));
        ASSERT_TRUE(eventually([&] { return sluarun({"status"}).status == 0; })) << service->err();
    }

    static Words start(int job) {
        return {"start", "--set=network=ib", "--set=nodes=n[1-2]",
                "--set=job_id=" + std::to_string(job)};
    }

    std::string health() const {
        return sluarun({"call", "switch.lua", "sluarun_health", "--trace", "--json"}).out;
    }
    Words partitions() const { return scratch.lines("partitions"); }

    std::optional<Program> stand_in;
    std::optional<Program> service;
};

TEST_F(Ufm, ItSurvivesEveryDrillWithoutAWarning) {
    start_stand_in();
    const Value report = json({"run", "switch.lua", "--strict", "--drill", "--timeout=120"});
    EXPECT_THAT(column(report.at("drills"), "verdict"), MatchesRegex("(survived ?){11}"));
    EXPECT_THAT(partitions(), ElementsAre(management));
}

TEST_F(Ufm, AJobsPortsAreInAPartitionUntilItsTeardownThoughUfmIsAwayAtFirst) {
    start_stand_in();
    serve();
    scratch.write("outage", "");
    Program waiting(launch(start(7)));
    ASSERT_TRUE(
        eventually([&] { return sluarun({"status", "--check"}).out.contains("HTTP 503"); }));
    std::filesystem::remove(scratch.path("outage"));
    EXPECT_EQ(waiting.wait().status, 0);
    EXPECT_THAT(partitions(),
                ElementsAre(MatchesRegex("0x1000 slurm_7_s[0-9A-Z]+ 0+1 0+2"), management));
    EXPECT_EQ(sluarun({"complete", "--set=job_id=7"}).status, 0);
    EXPECT_THAT(partitions(), ElementsAre(management));
    EXPECT_THAT(scratch.read("log"), Not(HasSubstr("open-sesame")));
}

TEST_F(Ufm, APartitionThatNoRunHasIsLeftAloneByOthersAndFoundByTheInventory) {
    start_stand_in();
    EXPECT_EQ(sluarun({"call", "switch.lua", "slurm_switch_job_start", "--set=job_id=3",
                       "--set=sluid=s0000000000001"})
                  .status,
              0);
    serve();
    EXPECT_THAT(sluarun(start(7)).out, HasSubstr("0x1000 is taken in UFM"));
    ASSERT_TRUE(eventually([&] { return elements(json({"status"}).at("runs")).empty(); }));
    EXPECT_THAT(partitions(), SizeIs(2));
    EXPECT_TRUE(eventually([&] {
        sluarun({"reconcile", "--job", "-", "--apply"}, R"([{"job_id": 9}])");
        return partitions().size() == 1;
    }));
}

TEST_F(Ufm, NothingIsSentToAServerWhoseCertificateIsForAnotherHost) {
    start_stand_in("DNS:elsewhere.invalid");
    EXPECT_THAT(health(), AllOf(HasSubstr("target "), HasSubstr("'127.0.0.1'"),
                                Not(HasSubstr("open-sesame"))));
}

TEST_F(Ufm, NorToOneThatIsNotTrusted) {
    start_stand_in();
    EXPECT_THAT(health(), AllOf(HasSubstr(R"("code":0)"), HasSubstr("http GET https://"),
                                Not(HasSubstr("open-sesame"))));
    make_certificate("IP:127.0.0.1");
    EXPECT_THAT(health(), HasSubstr("certificate"));
    shell("sed -i /ca_file/d ufm.yaml");
    EXPECT_THAT(health(), HasSubstr("certificate"));
}

TEST_F(Ufm, AWrongTokenIsAnOutage) {
    start_stand_in();
    shell("sed -i s/open-sesame/wrong/ ufm.yaml");
    EXPECT_THAT(health(), HasSubstr("HTTP 401"));
}

} // namespace
} // namespace sluarun::test
