// sluarun run.
#include "protocol/json.hpp"
#include "protocol/text.hpp"
#include "runner/cli/commands/commands.hpp"
#include "runner/cli/dry_run/rehearsal.hpp"
#include "runner/cli/hres/resource_run.hpp"
#include "runner/cli/story/story_json.hpp"
#include "runner/cli/terminal/wording.hpp"

namespace sluarun::cli {
namespace {

/// On standard error, which is still there when the output is JSON or a closed pipe.
void say_what_is_left(const Story& story) {
    const Jobinfo& jobinfo = story.setup->jobinfo;
    complain(formatted("job {} (sluid {}) was not torn down; its jobinfo is {}", story.job.job_id(),
                       to_string(story.job.sluid()),
                       jobinfo ? shortened(to_json(*jobinfo), 2000) : "nil"));
}

} // namespace

Result<Report> command::run(const Arguments& arguments, const Console& console) {
    if (!arguments.resources.empty() || !arguments.requests.empty())
        return run_resources(arguments, console);
    const auto story = rehearse(arguments, dry_run_job(arguments), console,
                                [&](Life& life) { life.live(arguments.steps); });
    if (!story)
        return story.error();
    if (story->interrupted && story->teardown_owed)
        say_what_is_left(*story);
    Report report{success_if(story->went_well() && story->is_blameless(arguments.strict))};
    if (arguments.json)
        report.json = story_json(*story, {{"job", job_verdict(story->job_failed)},
                                          {"nodes", nodes_verdict(story->drained)}});
    return report;
}

} // namespace sluarun::cli
