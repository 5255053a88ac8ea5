// The last words of a dry run.
#include "protocol/base/text.hpp"
#include "runner/cli/output/wording.hpp"
#include "runner/cli/switch/run.hpp"

namespace sluarun::cli {
namespace {

bool can_be_requeued(const JobRecord& job) {
    const auto allows = [&](FieldId field) { return !job.has(field) || job.integer(field) != 0; };
    return allows("batch_flag") && allows("requeue");
}

std::string_view fate_of_job(const JobReport& report, const RunResults& results) {
    if (!report.job_failed)
        return results.setup->jobinfo ? "The job ran."
                                      : "The job ran unmanaged: without a jobinfo, Slurm calls no "
                                        "step function and no teardown.";
    if (report.interrupted)
        return "The job was interrupted.";
    if (results.setup->code == slurm_success && !results.is_refused_by_plugin)
        return "A step failed, and with it the job.";
    return can_be_requeued(report.job)
               ? "The setup failed: Slurm would requeue the job."
               : "The setup failed: Slurm would cancel the job, which cannot be requeued.";
}

std::string fate_of_nodes(const JobReport& report, const RunResults& results) {
    const std::string nodes =
        report.job.has("nodes") ? shortened(report.job.text("nodes"), 40) : "the nodes";
    const std::string_view action = report.drained ? "drain" : "release";
    std::string text =
        results.nodes_held
            ? formatted("Slurm would hold {} during the teardown, then {} them", nodes, action)
            : formatted("Slurm would {} {}", action, nodes);
    if (report.cleanup_failed && !report.drained)
        text += results.setup->has_raised() ? ", and sluarun would go on trying the teardown"
                                            : ", as drain-on-failure is off";
    return text + '.';
}

} // namespace

void show_conclusion(const Console& console, const JobReport& report, const RunResults& results) {
    if (!results.setup)
        return;
    if (results.setup->ending == Ending::load_failed) {
        console.prose("The script does not load: Slurm would fail every job that has a network.",
                      Tone::bad);
        return;
    }
    console.prose(fate_of_job(report, results), report.job_failed ? Tone::bad : Tone::good);
    if (report.job_failed && !results.teardown && !results.teardown_owed)
        console.prose("No teardown follows: what the setup did before it failed stays done.");
    if (report.interrupted && results.teardown_owed)
        return; // Slurm has no verdict on a teardown that the user stopped.
    if (results.teardown && results.teardown->code == slurm_eagain && !results.setup->has_raised())
        console.prose(results.nodes_held ? "The teardown has used up its retries."
                                         : "EAGAIN is retried only if "
                                           "slurm_switch_block_job_complete returns true.");
    console.prose(fate_of_nodes(report, results), report.cleanup_failed ? Tone::bad : Tone::good);
}

} // namespace sluarun::cli
