#include "client/slurm/shared/job_start.hpp"
#include "client/slurm/shared/seal.hpp"
#include "tests/support/scratch.hpp"

#include <gmock/gmock.h>

namespace sluarun::slurm {
namespace {

namespace fs = std::filesystem;
using ::testing::HasSubstr;

class Seal : public ::testing::Test {
protected:
    Result<SealingKey> key_of(const std::string& content, int mode = 0600) {
        const std::string file = scratch.write("key", content);
        fs::permissions(file, static_cast<fs::perms>(mode));
        return SealingKey::load(file, 0);
    }

    test::Scratch scratch;
    SealingKey key = *key_of(std::string(32, 'k'));
    SealedRun sealed_run{Sluid{0x1234567890},
                         Dictionary{{"token", "s3cret"}, {"vnis", List{1, 2.5}}}};
};

TEST_F(Seal, OpensToWhatWasSealedAndNeverLooksTheSameTwice) {
    const std::string sealed = *key.seal(sealed_run, "run");
    const auto opened = key.open(sealed, "run");
    ASSERT_TRUE(opened);
    EXPECT_EQ(opened->sluid, sealed_run.sluid);
    EXPECT_EQ(opened->jobinfo, sealed_run.jobinfo);
    EXPECT_NE(*key.seal(sealed_run, "run"), sealed);
}

TEST_F(Seal, AKeyBesideTheKeyFileOpensButDoesNotSeal) {
    const std::string sealed = *key.seal(sealed_run, "run");
    for (const char* spare : {"key.old", "key.new"}) {
        fs::permissions(scratch.write(spare, std::string(32, 'k')), fs::perms::owner_read);
        const SealingKey changed = *key_of(std::string(32, 'n'));
        EXPECT_TRUE(changed.open(sealed, "run")->has_spare_key);
        EXPECT_FALSE(key.open(*changed.seal(sealed_run, "run"), "run"));
        fs::remove(scratch.path(spare));
    }
}

TEST_F(Seal, RefusesAnyChangeAndAnyOtherKey) {
    const std::string sealed = *key.seal(sealed_run, "run");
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
    const std::string sealed = *key.seal(sealed_run, run_identity("here", job));
    EXPECT_TRUE(key.open(sealed, run_identity("here", job)));
    EXPECT_FALSE(key.open(sealed, run_identity("there", job)));
    for (const char* field : {"job_id", "restart_cnt", "submit_time", "user_id"}) {
        JobRecord other;
        ASSERT_TRUE(other.set_checked(field, 1));
        EXPECT_FALSE(key.open(sealed, run_identity("here", other))) << field;
    }
}

// Running jobs carry this format over an upgrade: every release must pass this test as it stands.
TEST_F(Seal, FormatVersion1Opens) {
    const auto job = JobRecord::from_value(Dictionary{
        {"job_id", 1}, {"restart_cnt", 0}, {"submit_time", 1799082654}, {"user_id", 65534}});
    const auto opened = key.open(
        "c2AG2mMBeu9kT8aoyEgMXeRf8QkettRYhKxgIrLyce2JqNqhenBUqnMCbgFUKuhi8GhA97fFWWy6wmgtnn9Klbg"
        "K9gsaq3oPJCRkRr6ZKvbtENzj7dBFpUX5sZkjgOTFB8t+bULL0W1AjGqud6Dvug==",
        run_identity("test", *job));
    ASSERT_TRUE(opened);
    EXPECT_EQ(to_string(opened->sluid), "s3MDMBGTXH16M2");
    EXPECT_EQ(opened->jobinfo.at("secret"), "s3cret-1-0");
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

} // namespace
} // namespace sluarun::slurm
