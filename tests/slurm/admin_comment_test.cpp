#include "client/slurm/shared/admin_comment.hpp"

#include <gmock/gmock.h>

namespace sluarun::slurm {
namespace {

TEST(AdminComment, GivesBackTheSitesTextExactly) {
    for (const std::string site :
         {"", "note", " padded ", "two\nlines\n", R"({"a": [1]})", "[sluarun rocks]"}) {
        for (const CommentPart& part :
             {CommentPart{.text = "QUJD"}, CommentPart::no_jobinfo_for({}),
              CommentPart::for_owner(CommentPart::Kind::refusal, "n[1-2] said\n[sluarun:no]")}) {
            const AdminComment parsed = AdminComment::parse(AdminComment{site, part}.text());
            EXPECT_EQ(parsed.site_text, site);
            EXPECT_EQ(parsed.our_part, part);
        }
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
        EXPECT_EQ(*AdminComment::parse(row.text).sealed(), row.ours) << row.text;
    }
}

TEST(AdminComment, IsShownToScriptsWithoutOurPart) {
    JobRecord job;
    job.set("admin_comment", "note [sluarun:X]");
    EXPECT_EQ(as_scripts_see(job).text("admin_comment"), "note");
    job.set("admin_comment", "[sluarun:X]");
    EXPECT_FALSE(as_scripts_see(job).has("admin_comment"));
}

} // namespace
} // namespace sluarun::slurm
