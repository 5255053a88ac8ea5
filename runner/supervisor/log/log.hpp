// The supervisor's log: its own lines and its scripts' records, as text or JSON, one line each.
#pragma once

#include "protocol/outcome.hpp"
#include "protocol/settings.hpp"
#include "protocol/sluid.hpp"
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
    enum class Reader {
        person, // Text lines carry the time and the level.
        host,   // Each line starts with its level as a digit; the host's log adds the time.
    };

    /// Without a writer, nothing is logged.
    Log(Loop& loop, const Settings& settings, std::unique_ptr<LogWriter> writer, Reader reader);
    ~Log();

    bool wants(LogLevel level) const { return writer_ && level <= settings_.log_level; }

    /// Its own file is closed to other users; a host's log may not be.
    bool goes_to_host() const { return reader_ == Reader::host; }

    void note(LogLevel level, std::string_view text);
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
    void hand_over();

    Loop& loop_;
    const Settings& settings_;
    std::unique_ptr<LogWriter> writer_;
    Reader reader_;
    std::string lines_; // Handed over in batches, so that waking the writer delays no answer.
    std::size_t line_count_ = 0;
    Timer batch_timer_;
};

} // namespace sluarun
