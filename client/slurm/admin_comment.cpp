#include "client/slurm/admin_comment.hpp"

#include "protocol/text.hpp"

#include <algorithm>

namespace sluarun::slurm {
namespace {

constexpr std::string_view opening = "[sluarun:";

} // namespace

AdminComment AdminComment::parse(std::string_view text) {
    AdminComment comment;
    for (std::size_t start = 0; (start = text.find(opening)) != std::string_view::npos;) {
        std::string_view before = text.substr(0, start);
        if (before.ends_with(' '))
            before.remove_suffix(1);
        comment.site_text += before;
        text.remove_prefix(start + opening.size());

        // A part that has lost its end is still ours, so that it fails rather than vanishes.
        const std::size_t length = std::min(text.find_first_of("] \n"), text.size());
        comment.our_part = text.substr(0, length);
        text.remove_prefix(length);
        if (text.starts_with(']'))
            text.remove_prefix(1);
    }
    comment.site_text += text;
    return comment;
}

std::string AdminComment::text() const {
    if (!our_part)
        return site_text;
    return formatted("{}{}{}{}]", site_text, site_text.empty() ? "" : " ", opening, *our_part);
}

JobRecord as_scripts_see(JobRecord job) {
    if (const auto comment = AdminComment::parse(job.text("admin_comment")); comment.our_part)
        job.set("admin_comment", comment.site_text.empty() ? Value() : comment.site_text);
    return job;
}

} // namespace sluarun::slurm
