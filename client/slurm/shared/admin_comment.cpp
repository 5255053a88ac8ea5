#include "client/slurm/shared/admin_comment.hpp"

#include "protocol/base/text.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace sluarun::slurm {
namespace {

using Kind = CommentPart::Kind;

constexpr std::string_view stem = "[sluarun";
constexpr std::array<std::string_view, 4> openings{
    // As in Kind.
    "[sluarun:", "[sluarun-no-jobinfo:", "[sluarun-refused:", "[sluarun-waiting:"};

} // namespace

CommentPart CommentPart::no_jobinfo_for(const JobRecord& job) {
    return {Kind::no_jobinfo, std::to_string(job.integer("restart_cnt"))};
}

CommentPart CommentPart::for_owner(Kind kind, std::string cause) {
    std::ranges::replace(cause, '[', '(');
    std::ranges::replace(cause, ']', ')');
    return {kind, " " + printable(cause)};
}

AdminComment AdminComment::parse(std::string_view text) {
    AdminComment comment;
    for (std::size_t start = 0; (start = text.find(stem, start)) != std::string_view::npos;) {
        const auto* opening = std::ranges::find_if(
            openings, [&](std::string_view one) { return text.substr(start).starts_with(one); });
        if (opening == openings.end()) {
            ++start;
            continue;
        }
        std::string_view before = text.substr(0, start);
        if (before.ends_with(' '))
            before.remove_suffix(1);
        comment.site_text += before;
        text.remove_prefix(std::exchange(start, 0) + opening->size());

        // A part that has lost its end is still ours, so that it fails rather than vanishes.
        const auto kind = static_cast<Kind>(opening - openings.begin());
        const std::string_view part =
            text.substr(0, text.find_first_of(kind >= Kind::refusal ? "]\n" : "] \n"));
        comment.our_part = {kind, std::string(part)};
        text.remove_prefix(part.size());
        if (text.starts_with(']'))
            text.remove_prefix(1);
    }
    comment.site_text += text;
    return comment;
}

std::string AdminComment::text() const {
    if (!our_part)
        return site_text;
    return formatted("{}{}{}{}]", site_text, site_text.empty() ? "" : " ",
                     openings.at(static_cast<std::size_t>(our_part->kind)), our_part->text);
}

const std::string* AdminComment::sealed() const {
    return our_part && our_part->kind == Kind::sealed ? &our_part->text : nullptr;
}

JobRecord as_scripts_see(JobRecord job) {
    if (const auto comment = AdminComment::of(job); comment.our_part)
        job.set("admin_comment", comment.site_text.empty() ? Value() : comment.site_text);
    return job;
}

} // namespace sluarun::slurm
