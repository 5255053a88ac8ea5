// The supervisor's log: its own lines and its scripts' records, as text or JSON, one line each.
#pragma once

#include "protocol/calls/outcome.hpp"
#include "protocol/settings/settings.hpp"
#include "protocol/slurm/sluid.hpp"
#include "runner/supervisor/log/log_writer.hpp"

namespace sluarun {

/// Says whose a record is.
struct CallTag {
    std::uint64_t call = 0;
    std::string function; // Empty for the top level alone.
    std::uint32_t job_id = 0;
    Sluid sluid = Sluid::none;
    std::string cluster;
    std::string user_name;
};

class Log {
public:
    enum class Destination {
        person, // Text lines carry the time and the level.
        host,   // Each line starts with its level as a digit; the host's log adds the time.
    };

    /// Without a `file`, nothing is logged.
    Log(Loop& loop, const Settings& settings, std::optional<Descriptor> file,
        Destination destination);

    void set_cluster(std::string name) { cluster_ = std::move(name); }

    bool wants(LogLevel level) const { return writer_ && level <= settings_.log_level; }

    /// Its own file is closed to other users; a host's log may not be.
    bool goes_to_host() const { return destination_ == Destination::host; }

    void note(LogLevel level, std::string_view text);
    /// Only a JSON record shows `tag` and `details`.
    void note(LogLevel level, std::string_view text, const CallTag& tag, Dictionary details = {});
    void record(const CallTag& tag, const OutputRecord& record);
    void call_ended(const CallTag& tag, const Outcome& outcome);

    bool congested() const { return writer_ && writer_->congested(); }
    std::uint64_t dropped() const { return writer_ ? writer_->dropped() : 0; }
    bool has_stalled() const { return writer_ && writer_->has_stalled(); }
    void reopen();

private:
    void add_text(LogLevel level, std::string_view text);
    void add_json(LogLevel level, std::string_view type, const CallTag* tag, Dictionary details);
    void add_line(LogLevel level, std::string_view line);

    const Settings& settings_;
    std::optional<LogWriter> writer_;
    Destination destination_;
    std::string cluster_;
};

} // namespace sluarun
