#include "runner/cli/story/timeline.hpp"

#include "protocol/inventory.hpp"
#include "protocol/json.hpp"
#include "protocol/overloaded.hpp"
#include "protocol/text.hpp"
#include "runner/cli/life/verdict.hpp"
#include "runner/cli/terminal/wording.hpp"

namespace sluarun::cli {
namespace {

constexpr std::size_t value_columns = 69;
constexpr std::size_t value_lines = 20;

/// The first line says how the call ended; an error's text and traceback follow it.
std::string account_of(const CallEnded& call) {
    const Outcome& outcome = call.outcome;
    const std::string time = readable(outcome.elapsed);
    if (outcome.ending == Ending::error)
        return formatted("Lua error after {}\n{}", time, outcome.message);
    if (outcome.ending != Ending::returned)
        return outcome.message.empty() ? describe(outcome) : outcome.message;
    std::string result = outcome.code ? std::to_string(*outcome.code) : "no numeric code";
    if (is_question(call.function))
        result = formatted("{}", outcome.truthy);
    else if (outcome.code == slurm_eagain)
        result += " (EAGAIN)";
    return formatted("returned {} in {}\n{}", result, time, outcome.message);
}

bool can_be_requeued(const JobRecord& job) {
    const auto allows = [&](FieldId field) { return !job.has(field) || job.integer(field) != 0; };
    return allows("batch_flag") && allows("requeue");
}

std::string_view fate_of_job(const Story& story) {
    if (!story.job_failed)
        return story.setup->jobinfo ? "The job ran."
                                    : "The job ran unmanaged: without a jobinfo, Slurm calls no "
                                      "step function and no teardown.";
    if (story.interrupted)
        return "The job was interrupted.";
    if (story.setup->code == slurm_success)
        return "A step failed, and with it the job.";
    return can_be_requeued(story.job)
               ? "The setup failed: Slurm would requeue the job."
               : "The setup failed: Slurm would cancel the job, which cannot be requeued.";
}

std::string fate_of_nodes(const Story& story) {
    const std::string nodes =
        story.job.has("nodes") ? shortened(story.job.text("nodes"), 40) : "the nodes";
    const std::string_view action = story.drained ? "drain" : "release";
    std::string text =
        story.nodes_held
            ? formatted("Slurm would hold {} during the teardown, then {} them", nodes, action)
            : formatted("Slurm would {} {}", action, nodes);
    if (story.cleanup_failed && !story.drained)
        text += story.setup->has_raised() ? ", and sluarun would go on trying the teardown"
                                          : ", as drain-on-failure is off";
    return text + '.';
}

} // namespace

void Timeline::introduce(const JobRecord& job) const {
    std::string text = formatted("Job {}", job.job_id());
    for (const FieldId field : {FieldId("sluid"), FieldId("nodes"), FieldId("network")})
        if (!job.text(field).empty())
            text += formatted(", {} {}", field.field().name, shortened(job.text(field), 60));
    console_.prose(text);
}

Watcher Timeline::watcher() const {
    return [this](const Progress& progress) {
        std::visit(Overloaded{
                       [this](const CallStarted& call) { show_start(call); },
                       [this](const OutputRecord& record) { show_output(record); },
                       [this](const CallEnded& call) { show_end(call); },
                   },
                   progress);
    };
}

void Timeline::show_start(const CallStarted& call) const {
    console_.line(call.attempt == 1 ? call.function
                                    : formatted("{}, attempt {}", call.function, call.attempt),
                  Tone::heading);
}

void Timeline::show_output(const OutputRecord& record) const {
    if (record.stream == Stream::observation) {
        Observations seen;
        seen.add(record);
        for (const Sighting& effect : seen.trace)
            console_.item("trace", placed(effect), Tone::faint);
        return;
    }
    const bool logged = record.stream == Stream::log;
    console_.quote(logged ? to_string(record.level) : to_string(record.stream), record.body,
                   logged && record.level == LogLevel::error ? Tone::bad : Tone::faint);
}

void Timeline::show_end(const CallEnded& call) const {
    const Outcome& outcome = call.outcome;
    const bool proceeds = passed(call.function, outcome);
    if (outcome.ending == Ending::undefined) {
        console_.line("  not defined", Tone::faint);
    } else if (call.retry_in) {
        show_cause("again", account_of(call), Tone::notice);
        console_.item("next", formatted("Slurm would hold the nodes and retry; here, in {}",
                                        readable(*call.retry_in)));
    } else if (proceeds && outcome.ending == Ending::error) {
        show_cause("error", account_of(call), Tone::notice);
        console_.item("next", "Slurm would log the error and carry on");
    } else {
        show_cause(proceeds ? "ok" : "failed", account_of(call), proceeds ? Tone::good : Tone::bad);
    }
    show_results(call);
    for (const std::string& program : outcome.killed_programs)
        console_.item("killed", shortened(printable(program), value_columns), Tone::notice);
}

void Timeline::show_results(const CallEnded& call) const {
    if (call.function == switch_function::job_start) {
        const SetupVerdict verdict = judge_setup(call.outcome);
        // A failed setup's text is its reason, and has been shown as that.
        if (verdict.jobinfo && (verdict.succeeded || !verdict.jobinfo->as<std::string>()))
            show_value(verdict.succeeded ? "jobinfo" : "dropped", *verdict.jobinfo);
    } else if (call.function == switch_function::step_init) {
        for (const auto& [name, value] : step_environment(call.outcome))
            console_.item("env", printable(value ? name + '=' + *value : "unset " + name));
    } else if (call.function == switch_function::inventory && !call.outcome.value.is_null()) {
        show_value("result", call.outcome.value);
        if (const auto inventory = read_inventory(call.outcome); !inventory)
            console_.item("refused", inventory.error().message, Tone::bad);
    }
}

void Timeline::show_value(std::string_view label, const Value& value) const {
    std::string json = to_json(value, JsonLayout::indented);
    if (json.size() <= value_columns * value_lines && to_json(value).size() <= value_columns)
        json = to_json(value);
    std::string shown;
    std::string_view rest = json;
    for (std::size_t count = 0; count < value_lines && !rest.empty(); ++count)
        shown += shortened(take_line(rest), value_columns) + '\n';
    console_.item(label, rest.empty() ? shown : shown + "... (--json has the rest)");
}

std::string Timeline::without_folder(const std::string& text) const {
    const std::string path = script_.string() + ':';
    std::string shown;
    std::size_t start = 0;
    for (std::size_t found = 0; (found = text.find(path, start)) != std::string::npos;
         start = found + path.size())
        shown += text.substr(start, found - start) + script_.filename().string() + ':';
    return text == script_.native() ? script_.filename().string() : shown + text.substr(start);
}

std::string Timeline::placed(const Sighting& sighting) const {
    const std::string text = printable(sighting.text);
    return sighting.place.empty() ? text
                                  : formatted("{} ({})", text, without_folder(sighting.place));
}

void Timeline::show_cause(std::string_view label, const std::string& cause, Tone tone) const {
    console_.item(label, without_folder(cause), tone);
}

void Timeline::show_new_warnings(const std::vector<Warning>& warnings) {
    for (; warnings_shown_ < warnings.size(); ++warnings_shown_) {
        const auto& [id, text, place, mend] = warnings[warnings_shown_];
        if (place.empty()) {
            console_.prose("Warning: " + text, Tone::notice);
            continue;
        }
        console_.prose(formatted("Warning at {} [{}]", without_folder(place), id), Tone::notice);
        console_.item("what", printable(text));
        console_.item("mend", printable(mend));
    }
}

void Timeline::show_drill(const DrillResult& drill) const {
    constexpr std::array tones{Tone::good, Tone::bad, Tone::notice};
    show_cause(to_string(drill.verdict), formatted("{}\n{}", drill.name, printable(drill.message)),
               tones.at(static_cast<std::size_t>(drill.verdict)));
    for (const std::string& entry : drill.leaked)
        console_.item("", formatted("{} ({})", shortened(entry, 200),
                                    std::ranges::contains(drill.left, entry)
                                        ? "STILL THERE: remove it by hand"
                                        : "now torn down"));
}

void Timeline::show_findings(const Story& story, bool strict) {
    show_new_warnings(story.warnings);
    if (strict && !story.warnings.empty())
        console_.prose(formatted("Failed, since --strict allows no warnings and there {} {}.",
                                 story.warnings.size() == 1 ? "is" : "are", story.warnings.size()),
                       Tone::bad);
    if (!story.unmocked.empty())
        console_.prose("Failed, since the mock does not cover:", Tone::bad);
    for (const Sighting& effect : story.unmocked)
        console_.item("refused", placed(effect), Tone::bad);
}

void Timeline::conclude(const Story& story) const {
    if (!story.setup)
        return;
    if (story.setup->ending == Ending::load_failed) {
        console_.prose("The script does not load: Slurm would fail every job that has a network.",
                       Tone::bad);
        return;
    }
    console_.prose(fate_of_job(story), story.job_failed ? Tone::bad : Tone::good);
    if (story.job_failed && !story.teardown && !story.teardown_owed)
        console_.prose("No teardown follows: what the setup did before it failed stays done.");
    if (story.interrupted && story.teardown_owed)
        return; // Slurm has no verdict on a teardown that the user stopped.
    if (story.teardown && story.teardown->code == slurm_eagain && !story.setup->has_raised())
        console_.prose(story.nodes_held ? "The teardown has used up its retries."
                                        : "EAGAIN is retried only if "
                                          "slurm_switch_block_job_complete returns true.");
    console_.prose(fate_of_nodes(story), story.cleanup_failed ? Tone::bad : Tone::good);
}

} // namespace sluarun::cli
