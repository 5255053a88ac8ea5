#include "tests/slurm/campaign_ledger.hpp"

#include <gmock/gmock.h>

namespace sluarun::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(CampaignLedger, ShowsEachKindOfViolation) {
    const auto violations = [](const std::vector<std::string>& between,
                               const std::vector<std::string>& after = {}) {
        std::vector<std::string> lines{"allocated 1 n[1-2]", "setup 1 n[1-2] sA 11",
                                       "ran 1 n[1-2] net 11", "step 1 n2 11 11"};
        lines.insert(lines.end(), between.begin(), between.end());
        lines.emplace_back("torn-down 1 n[1-2] sA");
        lines.insert(lines.end(), after.begin(), after.end());
        return judge_ledger(lines).violations;
    };
    const auto met = ElementsAre(HasSubstr("met the run of job 1"));
    const auto wrong = ElementsAre(HasSubstr("wrong jobinfo"));
    EXPECT_THAT(violations({"allocated 2 n2"}, {"ran 2 n2 plain -"}), ElementsAre());
    EXPECT_THAT(violations({"allocated 2 n2", "ran 2 n2 plain -"}), met);
    EXPECT_THAT(violations({"setup 2 n2 sB 22", "torn-down 2 n2 sB"}), met);
    EXPECT_THAT(violations({"step 1 n1 11 -"}), wrong);
    EXPECT_THAT(violations({}, {"allocated 1 n[1-2]", "ran 1 n[1-2] net 11"}), wrong);
    EXPECT_THAT(violations({}, {"setup 1 n1 sA 12", "step 1 n1 12 11", "torn-down 1 n1 sA"}),
                wrong);
    EXPECT_THAT(violations({}, {"setup 2 n2 sB 22"}), ElementsAre(HasSubstr("never torn down")));
}

} // namespace
} // namespace sluarun::test
