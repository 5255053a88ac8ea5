// The parts of the plugins that need no Slurm.
#include "client/slurm/admin_comment.hpp"
#include "client/slurm/drain_book.hpp"
#include "client/slurm/job_cache.hpp"
#include "client/slurm/seal.hpp"
#include "client/slurm/site_settings.hpp"
#include "protocol/text.hpp"
#include "tests/support/scratch.hpp"

#include <gmock/gmock.h>

#include <atomic>
#include <thread>

namespace sluarun::slurm {
namespace {

namespace fs = std::filesystem;
using ::testing::HasSubstr;

TEST(AdminComment, GivesBackTheSitesTextExactly) {
    for (const std::string site : {"", "note", " padded ", "two\nlines\n", R"({"a": [1]})"}) {
        const AdminComment parsed = AdminComment::parse(AdminComment{site, "QUJD"}.text());
        EXPECT_EQ(parsed.site_text, site);
        EXPECT_EQ(parsed.our_part, "QUJD");
        EXPECT_EQ(AdminComment::parse(site).our_part, std::nullopt);
    }
}

TEST(AdminComment, FindsOurPartWhateverTheSiteHasDoneAroundIt) {
    const struct {
        std::string text, site, ours;
    } cases[] = {
        {"a [sluarun:X] b", "a b", "X"},
        {"[sluarun:X];b", ";b", "X"},
        {"a [sluarun:old] [sluarun:new]", "a", "new"},
        {"a [sluarun:cut", "a", "cut"},
        {"[sluarun:cut and more", " and more", "cut"},
    };
    for (const auto& row : cases) {
        EXPECT_EQ(AdminComment::parse(row.text).site_text, row.site) << row.text;
        EXPECT_EQ(AdminComment::parse(row.text).our_part, row.ours) << row.text;
    }
}

TEST(AdminComment, IsShownToScriptsWithoutOurPart) {
    JobRecord job;
    job.set("admin_comment", "note [sluarun:X]");
    EXPECT_EQ(as_scripts_see(job).text("admin_comment"), "note");
    job.set("admin_comment", "[sluarun:X]");
    EXPECT_FALSE(as_scripts_see(job).has("admin_comment"));
}

class Seal : public ::testing::Test {
protected:
    Result<SealingKey> key_of(const std::string& content, int mode = 0600) {
        const std::string file = scratch.write("key", content);
        fs::permissions(file, static_cast<fs::perms>(mode));
        return SealingKey::load(file, 0);
    }

    test::Scratch scratch;
    SealingKey key = *key_of(std::string(32, 'k'));
    Parcel parcel{Sluid{0x1234567890}, Dictionary{{"token", "s3cret"}, {"vnis", List{1, 2.5}}}};
};

TEST_F(Seal, OpensToWhatWasSealedAndNeverLooksTheSameTwice) {
    const std::string sealed = *key.seal(parcel, "run");
    const auto opened = key.open(sealed, "run");
    ASSERT_TRUE(opened);
    EXPECT_EQ(opened->sluid, parcel.sluid);
    EXPECT_EQ(opened->jobinfo, parcel.jobinfo);
    EXPECT_NE(*key.seal(parcel, "run"), sealed);
}

TEST_F(Seal, RefusesAnyChangeAndAnyOtherKey) {
    const std::string sealed = *key.seal(parcel, "run");
    EXPECT_FALSE(key_of(std::string(32, 'k') + "!")->open(sealed, "run"));
    for (std::size_t index = 0; index < sealed.size(); ++index) {
        std::string changed = sealed;
        changed[index] = changed[index] < 'a' ? 'z' : 'A';
        EXPECT_FALSE(key.open(changed, "run")) << index;
        EXPECT_FALSE(key.open(sealed.substr(0, index), "run")) << index;
    }
}

TEST_F(Seal, IsBoundToOneRunOfOneJobOnOneCluster) {
    const JobRecord job;
    const std::string sealed = *key.seal(parcel, run_identity("here", job));
    EXPECT_TRUE(key.open(sealed, run_identity("here", job)));
    EXPECT_FALSE(key.open(sealed, run_identity("there", job)));
    for (const char* field : {"job_id", "restart_cnt", "submit_time", "user_id"}) {
        JobRecord other;
        ASSERT_TRUE(other.set_checked(field, 1));
        EXPECT_FALSE(key.open(sealed, run_identity("here", other))) << field;
    }
}

TEST_F(Seal, NamesItsLimit) {
    EXPECT_TRUE(key.open(*key.seal({{}, std::string(47 * kibibyte, 'x')}, ""), ""));
    EXPECT_THAT(key.seal({{}, std::string(48 * kibibyte, 'x')}, "").error().message,
                HasSubstr("64 KiB"));
}

TEST_F(Seal, SaysWhatIsWrongWithAKeyFile) {
    const std::string good(32, 'k');
    EXPECT_THAT(key_of(good, 0640).error().message, HasSubstr("open to other users"));
    EXPECT_THAT(key_of(good, 0602).error().message, HasSubstr("open to other users"));
    EXPECT_THAT(key_of(good.substr(1)).error().message, HasSubstr("has 31 bytes"));
    EXPECT_THAT(SealingKey::load(scratch.path("none"), 0).error().message, HasSubstr("No such"));
    EXPECT_THAT(SealingKey::load(scratch.folder(), 0).error().message, HasSubstr("regular file"));
}

TEST(SiteSettings, ComeFromTheFirstFolderThatHasAny) {
    const test::Scratch scratch;
    const auto find = [&] { return find_settings({scratch.path("a"), scratch.path("b")}); };
    EXPECT_EQ(find()->script, scratch.path("a/switch.lua"));
    scratch.write("b/switch.lua", "");
    EXPECT_EQ(find()->key_file, scratch.path("b/sluarun.key"));
    scratch.write("b/sluarun.conf", "retries = 7");
    EXPECT_EQ(find()->retries, 7);
    scratch.write("a/sluarun.conf", "retrys = 8");
    EXPECT_THAT(find().error().message, HasSubstr("a/sluarun.conf:1: unknown setting"));
}

TEST(SiteSettings, GiveTheJournalToTheControllerAlone) {
    EXPECT_EQ(for_controller({}, "/state").state_dir, "/state/sluarun");
    EXPECT_EQ(for_controller({.state_dir = "/own"}, "/state").state_dir, "/own");
    EXPECT_EQ(listening_socket(for_step({.socket = "/socket", .state_dir = "/own"})), "");
}

class Cache : public ::testing::Test {
protected:
    Cache() { fs::create_directory(scratch.path("host-n1")); }

    std::int64_t get(std::int64_t least_restart_count = 0) {
        const auto job = cache.get(least_restart_count, [&] {
            JobRecord fetched;
            fetched.set("restart_cnt", fetches++);
            return fetched;
        });
        return job->integer("restart_cnt");
    }

    test::Scratch scratch;
    JobCache cache{scratch.path("%h-%n"), "n1", "host", 5};
    std::atomic<int> fetches = 0;
};

TEST_F(Cache, FetchesOnceForStepsThatStartTogether) {
    std::vector<std::thread> steps;
    while (steps.size() < 16)
        steps.emplace_back([&] { EXPECT_EQ(get(), 0); });
    for (std::thread& step : steps)
        step.join();
    EXPECT_EQ(fetches, 1);
}

TEST_F(Cache, FetchesAgainForALaterRunADamagedCopyOrAFailure) {
    EXPECT_FALSE(cache.get(0, [] { return Error{"no answer"}; }));
    EXPECT_EQ(get(), 0);
    EXPECT_EQ(get(1), 1);
    fs::resize_file(scratch.path("host-n1/sluarun.n1.5"), 9);
    EXPECT_EQ(get(), 2);
    EXPECT_EQ(get(), 2);
}

TEST_F(Cache, RemovesItsOwnFilesOnly) {
    scratch.write("host-n1/cred_state", "");
    get();
    cache.remove();
    EXPECT_EQ(get(), 1);
    JobCache::remove_all(scratch.path("%h-%n"), "host");
    EXPECT_FALSE(scratch.has("host-n1/sluarun.n1.5"));
    EXPECT_TRUE(scratch.has("host-n1/cred_state"));
}

TEST(DrainReason, KeepsAScriptsMessageOnOneShortLine) {
    const std::string reason = teardown_reason(5, "a\nb\x1b[2J" + std::string(5000, 'x'));
    EXPECT_THAT(reason, ::testing::StartsWith(R"(sluarun failed: teardown of JobId=5: a\nb\x1b)"));
    EXPECT_LT(reason.size(), 300);
    EXPECT_EQ(DrainCause::of(reason).job_id, 5);
}

/// A book and one node, n1, that changes as Slurm would change it.
class Book : public ::testing::Test {
protected:
    static RunSummary run(std::uint32_t job_id, RunState state) {
        return {Sluid{job_id}, job_id, state, "n[1-2]", 0, "no"};
    }

    /// "in service", or the reason for the drain.
    std::string settle() {
        for (int round = 0; round < 4; ++round) {
            plan = book.plan({node}, book.revision());
            if (plan.changes.empty())
                return node.drained ? node.reason : "in service";
            const NodeChange& change = plan.changes.begin()->first;
            node.drained = change.action == NodeChange::Action::drain;
            if (!change.reason.empty() || !node.drained)
                node.reason = change.reason;
        }
        return "never settles";
    }

    void drain(const std::string& reason) {
        node.drained = true;
        node.reason = reason;
    }
    void resume() { node = {"n1"}; }
    void close(std::uint32_t job_id) { book.run_closed(Sluid{job_id}, job_id); }

    DrainBook book{true};
    NodeState node{"n1"};
    DrainPlan plan;
};

TEST_F(Book, HoldsANodeUntilItsLastHolderIsDoneEvenIfItIsResumed) {
    book.hold(1, {"n1"});
    book.hold(2, {"n1", "gone"});
    EXPECT_EQ(settle(), hold_reason(1));
    book.release(1);
    resume();
    EXPECT_EQ(settle(), hold_reason(2));
    EXPECT_TRUE(plan.watchful);
    book.release(2);
    EXPECT_EQ(settle(), "in service");
    EXPECT_FALSE(plan.watchful);
}

TEST_F(Book, NeverTouchesAnotherDrain) {
    for (const std::string reason :
         {"bad disk", "sluarun hold: mine", "sluarun failed: postfini of JobId=1: no",
          "sluarun failed: postfini of JobId=1: a : sluarun hold: teardown of JobId=1"}) {
        drain(reason);
        book.runs_known({});
        book.hold(1, {"n1"});
        EXPECT_EQ(settle(), reason);
        book.run_changed(run(1, RunState::failed));
        book.release(1);
        EXPECT_EQ(settle(), reason);
        close(1);
        EXPECT_EQ(settle(), reason);
    }
    drain("");
    EXPECT_EQ(settle(), "");
}

TEST_F(Book, KeepsANodeDrainedUntilEveryFailedRunOnItIsClosed) {
    book.runs_known({});
    book.hold(1, {"n1"});
    EXPECT_EQ(settle(), hold_reason(1));
    book.run_changed(run(1, RunState::failed));
    book.run_changed(run(2, RunState::failed));
    book.release(1);
    EXPECT_EQ(settle(), teardown_reason(1, "no"));
    book.run_changed(run(2, RunState::tearing_down));
    close(1);
    EXPECT_EQ(settle(), teardown_reason(2, "no"));
    const auto before = book.revision();
    close(2);
    EXPECT_GT(book.revision(), before);
    EXPECT_EQ(settle(), "in service");
}

TEST_F(Book, LetsAnAdminOverruleAFailureUntilItFailsAgain) {
    book.runs_known({run(1, RunState::failed)});
    EXPECT_EQ(settle(), "in service");
    book.run_changed(run(1, RunState::failed));
    EXPECT_EQ(settle(), teardown_reason(1, "no"));
    resume();
    book.hold(2, {"n1"});
    drain(hold_reason(2));
    book.release(2);
    EXPECT_EQ(settle(), "in service");
}

TEST_F(Book, JudgesAnEarlierControllersDrainsByTheJournal) {
    const std::string failure = teardown_reason(1, "no");
    const struct {
        std::string found;
        std::vector<RunSummary> journal;
        bool drain_on_failure;
        std::string outcome;
    } cases[] = {
        {hold_reason(1), {}, true, "in service"},
        {hold_reason(1), {run(2, RunState::up)}, true, "in service"},
        {hold_reason(1), {run(1, RunState::retry_wait)}, true, hold_reason(1)},
        {hold_reason(1), {run(1, RunState::failed)}, true, failure},
        {hold_reason(1), {run(1, RunState::failed)}, false, "in service"},
        {failure, {}, true, "in service"},
        {failure, {run(1, RunState::tearing_down)}, true, failure},
        {inventory_reason("bad"), {}, true, inventory_reason("bad")},
    };
    for (const auto& row : cases) {
        book = DrainBook(row.drain_on_failure);
        drain(row.found);
        EXPECT_EQ(settle(), row.found);
        book.runs_known(row.journal);
        EXPECT_EQ(settle(), row.outcome) << row.found;
    }
}

TEST_F(Book, DrainsForATeardownThatNeverReachedTheSupervisor) {
    book.teardown_failed({.job_id = 1, .nodes = "n1", .message = "unreachable"});
    EXPECT_EQ(settle(), teardown_reason(1, "unreachable"));
    book.runs_known({run(1, RunState::up)});
    EXPECT_EQ(settle(), teardown_reason(1, "unreachable"));
    close(1);
    EXPECT_EQ(settle(), "in service");
}

TEST_F(Book, DoesNotActOnAListingOlderThanAHold) {
    const auto seen = book.revision();
    book.hold(1, {"n1"});
    book.release(1);
    EXPECT_TRUE(book.plan({node}, seen).unsettled.contains("n1"));
    drain(hold_reason(1));
    EXPECT_EQ(settle(), "in service");
}

TEST_F(Book, LetsANodeCompleteBeforeReleasingIt) {
    node.completing = true;
    book.hold(1, {"n1"});
    settle();
    book.release(1);
    EXPECT_EQ(settle(), hold_reason(1));
    EXPECT_TRUE(plan.unsettled.contains("n1"));
    node.completing = false;
    EXPECT_EQ(settle(), "in service");
}

TEST_F(Book, GivesANodeThatWentDownOrAwaitsARebootBackToSlurm) {
    book.hold(1, {"n1"});
    settle();
    book.release(1);
    node.pinned = true;
    EXPECT_EQ(settle(), hold_reason(1));
    node.pinned = false;
    node.down = node.unresponsive = true;
    EXPECT_EQ(settle(), "in service");
    EXPECT_EQ(node.reason, not_responding);
}

TEST_F(Book, KnowsItsDrainsAmongSlurmsNotesOnAReboot) {
    book.runs_known({});
    book.hold(1, {"n1"});
    drain("new kernel : " + hold_reason(1) + " : reboot issued");
    EXPECT_THAT(settle(), HasSubstr("new kernel"));
    book.release(1);
    EXPECT_EQ(settle(), "in service");

    node.reason = "new kernel";
    book.run_changed(run(2, RunState::failed));
    EXPECT_EQ(settle(), teardown_reason(2, "no") + " : new kernel");
    close(2);
    EXPECT_EQ(settle(), "in service");
}

TEST_F(Book, RewritesNoReasonWhileAnEpilogMayBeGivingItsOwn) {
    book.hold(1, {"n1"});
    book.hold(2, {"n1"});
    settle();
    node.completing = true;
    book.release(1);
    EXPECT_EQ(settle(), hold_reason(1));
    node.completing = false;
    EXPECT_EQ(settle(), hold_reason(2));
}

TEST_F(Book, HoldsANodeThatIsDownOnlyOnceItIsBack) {
    node = {.name = "n1", .reason = "broken", .down = true};
    book.hold(1, {"n1"});
    settle();
    EXPECT_FALSE(node.drained);
    EXPECT_TRUE(plan.unsettled.contains("n1"));
    resume();
    EXPECT_EQ(settle(), hold_reason(1));
}

TEST_F(Book, FollowsTheInventory) {
    book.bad_nodes({{"n1", "link down"}});
    EXPECT_EQ(settle(), inventory_reason("link down"));
    book.hold(1, {"n1"});
    book.bad_nodes({});
    EXPECT_EQ(settle(), hold_reason(1));
    book.release(1);
    EXPECT_EQ(settle(), "in service");
}

TEST_F(Book, NeedsNoPlanForRunsThatComeAndGoWell) {
    book.runs_known({});
    book.bad_nodes({});
    settle();
    const auto before = book.revision();
    book.run_changed(run(1, RunState::up));
    book.release(1);
    close(1);
    book.bad_nodes({});
    EXPECT_EQ(book.revision(), before);
}

} // namespace
} // namespace sluarun::slurm
