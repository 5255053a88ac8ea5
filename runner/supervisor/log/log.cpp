#include "runner/supervisor/log/log.hpp"

#include "protocol/base/json.hpp"
#include "protocol/base/text.hpp"
#include "protocol/posix/io.hpp"

namespace sluarun {
namespace {

std::int64_t unix_nanoseconds() {
    return Duration(std::chrono::system_clock::now().time_since_epoch()).count();
}

std::string timestamp() {
    const std::int64_t milliseconds = unix_nanoseconds() / 1'000'000;
    return formatted("{}.{:03}", local_time(milliseconds / 1000), milliseconds % 1000);
}

std::string label(const CallTag& tag) {
    const std::string_view function = tag.function;
    const std::string_view name = function.empty() ? "top level" : function;
    return tag.job_id == 0 ? std::string(name) : formatted("{} JobId={}", name, tag.job_id);
}

Dictionary slurm_keys(const CallTag& tag, const std::string& cluster) {
    static const std::string node = host_name();
    Dictionary keys{{"cluster", tag.cluster.empty() ? cluster : tag.cluster}, {"node", node}};
    if (tag.job_id != 0)
        keys.emplace_back("job_id", tag.job_id);
    if (tag.sluid != Sluid::none)
        keys.emplace_back("sluid", to_string(tag.sluid));
    if (!tag.user_name.empty())
        keys.emplace_back("user_name", tag.user_name);
    return keys;
}

} // namespace

Log::Log(Loop& loop, const Settings& settings, std::optional<Descriptor> file,
         Destination destination)
    : settings_(settings), destination_(destination) {
    if (file)
        writer_.emplace(loop, std::move(*file));
}

void Log::note(LogLevel level, std::string_view text) {
    if (!wants(level))
        return;
    if (settings_.log_format == LogFormat::text)
        add_text(level, text);
    else
        add_json(level, "runner", nullptr, {{"level", to_string(level)}, {"body", text}});
}

void Log::note(LogLevel level, std::string_view text, const CallTag& tag, Dictionary details) {
    if (!wants(level) || settings_.log_format == LogFormat::text)
        return note(level, text);
    details.insert(details.begin(), {{"level", to_string(level)}, {"body", text}});
    add_json(level, "runner", &tag, std::move(details));
}

void Log::record(const CallTag& tag, const OutputRecord& record) {
    if (!wants(record.level) || record.stream == Stream::observation)
        return;
    const bool printed = record.stream != Stream::log;
    if (settings_.log_format == LogFormat::text) {
        std::string_view body = record.body;
        body.remove_suffix(body.ends_with('\n') ? 1 : 0);
        add_text(record.level, formatted("{}{}{}{}: {}", label(tag), printed ? " " : "",
                                         printed ? to_string(record.stream) : "",
                                         record.partial ? " (partial)" : "", body));
        return;
    }
    Dictionary details{{"stream", to_string(record.stream)}, {"body", record.body}};
    if (record.partial)
        details.emplace_back("partial", true);
    if (!printed)
        details.emplace_back("level", to_string(record.level));
    else if (settings_.unbuffered)
        details.emplace_back("unbuffered", true);
    add_json(record.level, "log", &tag, std::move(details));
}

void Log::call_ended(const CallTag& tag, const Outcome& outcome) {
    const bool went_wrong =
        outcome.ending != Ending::returned && outcome.ending != Ending::undefined;
    const bool is_json = settings_.log_format == LogFormat::json;
    const LogLevel usual = is_json ? LogLevel::info : LogLevel::debug;
    const LogLevel level = went_wrong ? LogLevel::error : usual;
    for (const std::string& program : outcome.killed_programs)
        note(LogLevel::info, formatted("{}: killed the program {}", label(tag), in_quotes(program)),
             tag);
    if (!wants(level))
        return;
    if (!is_json) {
        const bool has_traceback = outcome.message.contains('\n');
        add_text(level, formatted("{} ended: {}", label(tag),
                                  has_traceback ? outcome.message : describe(outcome)));
        return;
    }
    Dictionary details{{"outcome", to_string(outcome.ending)},
                       {"seconds", to_seconds(outcome.elapsed)}};
    if (outcome.code)
        details.emplace_back("code", *outcome.code);
    if (!outcome.message.empty())
        details.emplace_back("message", outcome.message);
    add_json(level, "call_end", &tag, std::move(details));
}

void Log::reopen() {
    if (writer_)
        writer_->reopen(settings_.log_file,
                        [this](const Error& error) { note(LogLevel::error, error.message); });
}

void Log::add_text(LogLevel level, std::string_view text) {
    if (destination_ == Destination::host)
        add_line(level, printable(text));
    else
        add_line(level, formatted("[{}] {}: {}", timestamp(), to_string(level), printable(text)));
}

void Log::add_json(LogLevel level, std::string_view type, const CallTag* tag, Dictionary details) {
    Dictionary record{{"v", 1}, {"type", type}, {"time", unix_nanoseconds()}};
    if (tag)
        record.emplace_back("slurm", slurm_keys(*tag, cluster_));
    if (tag && tag->call != 0) {
        details.emplace_back("function", tag->function);
        details.emplace_back("call_id", tag->call);
    }
    std::ranges::move(details, std::back_inserter(record));
    add_line(level, to_json(std::move(record), JsonLayout::ascii));
}

void Log::add_line(LogLevel level, std::string_view line) {
    if (destination_ == Destination::host)
        writer_->add(formatted("{}{}", static_cast<int>(level), line));
    else
        writer_->add(line);
}

} // namespace sluarun
