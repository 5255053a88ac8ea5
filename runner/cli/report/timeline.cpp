#include "runner/cli/report/timeline.hpp"

#include "protocol/base/json.hpp"
#include "protocol/base/text.hpp"
#include "protocol/base/value_access.hpp"
#include "runner/cli/output/wording.hpp"

#include <boost/algorithm/string/replace.hpp>

namespace sluarun::cli {
namespace {

constexpr std::size_t value_columns = 69;
constexpr std::size_t value_lines = 20;

/// The first line says how the call ended; an error's text and traceback follow it.
std::string account_of(const CallEnded& call, bool is_question) {
    const Outcome& outcome = call.outcome;
    const std::string time = readable(outcome.elapsed);
    if (outcome.ending == Ending::error)
        return formatted("Lua error after {}\n{}", time, outcome.message);
    if (outcome.ending != Ending::returned)
        return outcome.message.empty() ? describe(outcome) : outcome.message;
    std::string result = code_text(outcome);
    if (is_question)
        result = formatted("{}", outcome.truthy);
    else if (outcome.code == EAGAIN)
        result += " (EAGAIN)";
    return formatted("returned {} in {}\n{}", result, time, outcome.message);
}

} // namespace

void Timeline::introduce(const JobRecord& job) const {
    std::string text = formatted("Job {}", job.job_id());
    for (const FieldId field : {FieldId("sluid"), FieldId("nodes"), FieldId("network")})
        if (!job.text(field).empty())
            text += formatted(", {} {}", field.field().name, shortened(job.text(field), 60));
    console_.prose(text);
}

void Timeline::show_heading(const CallReport& call, bool is_continued) const {
    std::string text = call.function;
    if (!call.subject.empty())
        text += " for " + call.subject;
    if (call.attempt != 1)
        text += formatted(", attempt {}", call.attempt);
    console_.line(is_continued ? text + ", continued" : text, Tone::heading);
}

void Timeline::show_output(const OutputRecord& record) const {
    if (record.stream == Stream::observation) {
        Observations seen;
        seen.add(record);
        for (const Effect& effect : seen.trace)
            console_.item("trace", placed(effect), Tone::faint);
        return;
    }
    const bool logged = record.stream == Stream::log;
    console_.quote(logged ? to_string(record.level) : to_string(record.stream), record.body,
                   logged && record.level == LogLevel::error ? Tone::bad : Tone::faint);
}

void Timeline::show_end(const CallEnded& call) const {
    const Outcome& outcome = call.outcome;
    const bool proceeds = contract_.passed(call.function, outcome);
    const std::string account = account_of(call, contract_.is_question(call.function));
    if (outcome.ending == Ending::undefined) {
        console_.line("  not defined", Tone::faint);
    } else if (call.retry_in) {
        show_cause("again", account, Tone::notice);
        console_.item("next", formatted("{} in {}",
                                        outcome.asks_for_later()
                                            ? "It waits, and is called again"
                                            : "Slurm would hold the nodes and retry; here,",
                                        readable(*call.retry_in)));
    } else if (proceeds && outcome.ending == Ending::error) {
        show_cause("error", account, Tone::notice);
        console_.item("next", "Slurm would log the error and carry on");
    } else {
        show_cause(proceeds ? "ok" : "failed", account, proceeds ? Tone::good : Tone::bad);
    }
    for (const ShownResult::Line& line : contract_.show(call.function, outcome).lines)
        show_result(line);
    for (const std::string& program : outcome.killed_programs)
        console_.item("killed", shortened(printable(program), value_columns), Tone::notice);
}

void Timeline::show_result(const ShownResult::Line& line) const {
    using enum ShownResult::Form;
    if (line.form == json)
        return show_value(line.label, line.content);
    const std::string shown = printable(text_of(line.content));
    console_.item(line.label, line.form == excerpt ? shortened(shown, value_columns) : shown,
                  line.form == fault ? Tone::bad : Tone::plain);
}

void Timeline::show_value(std::string_view label, const Value& value) const {
    std::string json = to_json(value, JsonLayout::indented);
    if (json.size() <= value_columns * value_lines && to_json(value).size() <= value_columns)
        json = to_json(value);
    std::string shown;
    std::string_view rest = json;
    for (std::size_t count = 0; count < value_lines && !rest.empty(); ++count)
        shown += shortened(take_until(rest, '\n'), value_columns) + '\n';
    console_.item(label, rest.empty() ? shown : shown + "... (--json has the rest)");
}

std::string Timeline::without_folder(const std::string& text) const {
    const std::string name = script_.filename();
    return text == script_.native()
               ? name
               : boost::replace_all_copy(text, script_.string() + ':', name + ':');
}

std::string Timeline::placed(const Effect& effect) const {
    const std::string text = printable(effect.text);
    return effect.place.empty() ? text : formatted("{} ({})", text, without_folder(effect.place));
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

void Timeline::show_findings(const JobReport& report, bool strict) {
    show_new_warnings(report.warnings);
    if (strict && !report.warnings.empty())
        console_.prose(formatted("Failed, since --strict allows no warnings and there {} {}.",
                                 report.warnings.size() == 1 ? "is" : "are",
                                 report.warnings.size()),
                       Tone::bad);
    if (!report.unmocked.empty())
        console_.prose("Failed, since the mock does not cover:", Tone::bad);
    for (const Effect& effect : report.unmocked)
        console_.item("refused", placed(effect), Tone::bad);
}

} // namespace sluarun::cli
