#include "protocol/base/json.hpp"
#include "tests/support/process_test.hpp"
#include "tests/support/program.hpp"

#include <gmock/gmock.h>

#include <csignal>
#include <list>

namespace sluarun::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;
using Words = std::vector<std::string>;

const std::string setup = "slurm_switch_job_start";

// Lua to add to the example. Without it, a test waits as long as a loaded machine may need.
const std::string no_retries = "RETRY_SECONDS = 0\n";
const std::string impatient = "SILENCE_SECONDS = 1\n";

class PkeyRest : public ProcessTest {
protected:
    PkeyRest() {
        make_certificate("server", "IP:127.0.0.1");
        scratch.write("token", "open-sesame\n");
        extend("");
    }

    /// Self-signed, and from now on the only one that the script trusts.
    void make_certificate(const std::string& name, const std::string& subject) {
        const Finished made =
            run_program({.arguments = {"openssl", "req", "-x509", "-nodes", "-newkey", "ec",
                                       "-pkeyopt", "ec_paramgen_curve:P-256", "-subj",
                                       "/CN=127.0.0.1", "-addext", "subjectAltName=" + subject,
                                       "-keyout", name + ".key", "-out", name + ".pem"},
                         .directory = scratch.folder()});
        EXPECT_EQ(made.status, 0) << made.err;
        scratch.write("ca.pem", scratch.read(name + ".pem"));
    }

    void extend(const std::string& addition) {
        scratch.write("switch.lua",
                      content_of(SLUARUN_SOURCE_DIR "/scripts/examples/pkey-rest/switch.lua") +
                          "SILENCE_SECONDS, RETRY_SECONDS = 30, 30\n" + addition);
    }

    void start_manager(const Words& options = {}) {
        Words words{"lua5.4", SLUARUN_SOURCE_DIR "/tests/examples/fabric_manager.lua",
                    scratch.folder()};
        words.insert(words.end(), options.begin(), options.end());
        manager_.emplace(Launch{.arguments = words});
        ASSERT_TRUE(eventually([&] { return scratch.has("url"); })) << manager_->err();
    }

    Launch sluarun(const std::string& command, Words words = {}) const {
        words.insert(words.begin(), {built_program("sluarun"), command, scratch.path("switch.lua"),
                                     "--timeout=120", "--retry-interval=0.01"});
        return {.arguments = words, .environment = {"PKEY_REST_DIR=" + scratch.folder().string()}};
    }

    /// A job's whole life, as JSON.
    std::string life(const std::string& faults = "", const std::string& retries = "100") {
        scratch.write("faults", faults);
        return compact(run_program(sluarun("run", {"--json", "--retries", retries})));
    }

    static std::string compact(const Finished& finished) {
        const auto report = parse_json(finished.out);
        return report ? to_json(*report) : finished.out + finished.err;
    }

    static auto ended(const std::string& job, const std::string& nodes) {
        return HasSubstr(R"("job":")" + job + R"(","nodes":")" + nodes + '"');
    }

    Words partitions() const { return scratch.lines("partitions"); }
    Words requests() const { return scratch.lines("requests"); }

private:
    std::optional<Program> manager_;
};

TEST_F(PkeyRest, AJobsHostsAreInAPartitionUntilItsTeardown) {
    start_manager();
    extend("FIRST_PKEY, LAST_PKEY = 0x20, 0x20");
    EXPECT_THAT(life(), AllOf(ended("ran", "released"), HasSubstr(R"("FABRIC_PKEY":"0x0020")")));
    EXPECT_THAT(requests(), ElementsAre("list", "create", "admit", "list", "delete"));
    EXPECT_THAT(partitions(), IsEmpty());

    run_program(sluarun("call", {setup, "--set=nodes=n[8-10]", "--set=name=\"a\" b&c\\"}));
    EXPECT_THAT(partitions(), ElementsAre(EndsWith("[n8,n9,n10]")));
    EXPECT_THAT(life(), AllOf(ended("failed", "released"), HasSubstr("keys are in use")));
    EXPECT_THAT(partitions(), SizeIs(1));
}

TEST_F(PkeyRest, ItSurvivesEveryDrillWithoutAWarning) {
    start_manager();
    const Finished finished = run_program(sluarun("run", {"--strict", "--drill"}));
    EXPECT_EQ(finished.status, 0) << finished.out << finished.err;
    EXPECT_THAT(partitions(), IsEmpty());
}

TEST_F(PkeyRest, JobsThatCompeteForTheLastKeysAllGetOne) {
    constexpr std::size_t jobs = 8;
    start_manager();
    extend("FIRST_PKEY, LAST_PKEY = 1, 8");
    std::list<Program> calls;
    while (calls.size() < jobs)
        calls.emplace_back(sluarun("call", {setup}));
    for (Program& call : calls)
        EXPECT_EQ(call.wait().status, 0) << call.out();
    EXPECT_THAT(partitions(), AllOf(SizeIs(jobs), testing::Each(EndsWith("[dryrun1,dryrun2]"))));
}

TEST_F(PkeyRest, ABusyManagerOrALostReplyCostsOnlyARetry) {
    start_manager();
    for (const std::string operation : {"list", "create", "admit", "delete"})
        for (const char* fault : {" busy", " lost"}) {
            SCOPED_TRACE(operation + fault);
            EXPECT_THAT(life(operation + fault), ended("ran", "released"));
            EXPECT_EQ(scratch.read("faults"), "");
            EXPECT_THAT(partitions(), IsEmpty());
        }
    EXPECT_EQ(std::ranges::count(requests(), "create"), 9); // Only the busy one was repeated.
}

TEST_F(PkeyRest, ASlowManagerIsNotWaitedFor) {
    start_manager();
    extend(impatient);
    EXPECT_THAT(life("create stalled\ndelete stalled"),
                AllOf(ended("ran", "released"), HasSubstr("no answer: timeout")));
    EXPECT_THAT(partitions(), IsEmpty());
}

TEST_F(PkeyRest, RequestsCarriedOutAfterTheTeardownAdmitNoHostAndShowInTheInventory) {
    start_manager();
    extend(impatient);
    EXPECT_THAT(life("create late\nadmit late"), ended("ran", "released"));
    extend("");
    scratch.write("catch-up", "");
    EXPECT_THAT(compact(run_program(sluarun("call", {"sluarun_inventory", "--json"}))),
                AllOf(HasSubstr(R"("job_id":67108864,"jobinfo":{"pkey":)"),
                      Not(HasSubstr(R"("pkey":32767)"))));
    EXPECT_THAT(partitions(), ElementsAre(EndsWith("[]")));
}

TEST_F(PkeyRest, ASetupThatFailsAfterItMayHaveTakenAKeyIsTornDown) {
    start_manager();
    extend(no_retries);
    for (const char* fault : {"create lost", "admit lost", "admit refused"}) {
        SCOPED_TRACE(fault);
        EXPECT_THAT(life(fault), AllOf(ended("failed", "released"), HasSubstr("freed pkey")));
        EXPECT_THAT(partitions(), IsEmpty());
    }
}

TEST_F(PkeyRest, ASetupKilledWhileItWaitsForAReplyLeavesNothing) {
    start_manager();
    for (const char* fault : {"create stalled", "admit stalled"}) {
        SCOPED_TRACE(fault);
        scratch.write("faults", fault);
        Program job(sluarun("run"));
        ASSERT_TRUE(eventually([&] { return scratch.read("faults").empty(); }));
        job.signal(SIGINT);
        EXPECT_THAT(job.wait().out, HasSubstr("freed pkey"));
        EXPECT_THAT(partitions(), IsEmpty());
    }
}

TEST_F(PkeyRest, APartitionThatIsNotOursIsNeitherTakenNorClaimedInTheInventory) {
    start_manager();
    extend("FIRST_PKEY, LAST_PKEY = 0x7fff, 0x7fff");
    EXPECT_THAT(life(), HasSubstr("keys are in use"));
    EXPECT_THAT(compact(run_program(sluarun("call", {"sluarun_inventory", "--json"}))),
                HasSubstr(R"("entries":[{"jobinfo":{"pkey":32767},"nodes":""}])"));
}

TEST_F(PkeyRest, NodesAreDrainedWhileTheyMayStillBeInAPartition) {
    start_manager();
    for (const char* faults : {"delete busy\ndelete busy\ndelete busy", "delete refused",
                               "list busy\nlist none\nlist garbled", "list none\nlist moved"})
        EXPECT_THAT(life(faults, "2"), ended("ran", "drained")) << faults;
    EXPECT_THAT(partitions(), SizeIs(4));
}

TEST_F(PkeyRest, WhileTheManagerIsDownSetupsFailAndTeardownsAskForARetry) {
    start_manager({"down"});
    extend(no_retries);
    EXPECT_THAT(life(), AllOf(ended("failed", "released"), HasSubstr("connection refused")));
    EXPECT_THAT(compact(run_program(sluarun("call", {"slurm_switch_job_complete", "--json"}))),
                HasSubstr(R"("code":11)"));
    EXPECT_EQ(run_program(sluarun("call", {"sluarun_inventory"})).status, 1);
}

TEST_F(PkeyRest, NothingIsSentToAManagerWhoseCertificateIsForAnotherHostOrNotTrusted) {
    make_certificate("server", "IP:127.0.0.2,DNS:127.0.0.1");
    start_manager();
    extend(no_retries);
    EXPECT_THAT(life(), HasSubstr("the certificate is not for 127.0.0.1"));
    make_certificate("other", "IP:127.0.0.1");
    EXPECT_THAT(life(), HasSubstr("certificate verify failed"));
    scratch.write("url", "http" + scratch.read("url").substr(5));
    EXPECT_THAT(life(), HasSubstr("must begin with https://"));
    EXPECT_THAT(requests(), IsEmpty());
}

TEST_F(PkeyRest, AHostNameMustBeInTheCertificate) {
    make_certificate("server", "DNS:other.invalid,DNS:LocalHost");
    start_manager();
    extend(no_retries);
    EXPECT_THAT(life(), HasSubstr("the certificate is not for 127.0.0.1"));
    const std::string url = scratch.read("url");
    scratch.write("url", "https://localhost" + url.substr(url.rfind(':')));
    EXPECT_THAT(life(), ended("ran", "released"));
}

TEST_F(PkeyRest, TheTokenIsReadAsEditorsSaveItAndIsNeverShown) {
    start_manager();
    scratch.write("token", "\xef\xbb\xbfopen-sesame\r\n\r\n");
    EXPECT_THAT(life(), AllOf(ended("ran", "released"), Not(HasSubstr("sesame"))));
    scratch.write("token", "shut-sesame");
    EXPECT_THAT(life(), AllOf(HasSubstr("status 401"), Not(HasSubstr("sesame"))));
    scratch.write("token", "$ cat token\nopen-sesame\n");
    EXPECT_THAT(life(), AllOf(HasSubstr("token must hold one word"), Not(HasSubstr("sesame"))));
}

} // namespace
} // namespace sluarun::test
