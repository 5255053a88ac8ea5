// The supervisor's end of one child: it sends a call, keeps its deadline, and says what became of
// it. Of several causes, the first wins.
#pragma once

#include "protocol/frame.hpp"
#include "runner/supervisor/calls/fork_server_link.hpp"
#include "runner/supervisor/calls/output_source.hpp"

namespace sluarun {

class Child final : OutputSink {
public:
    struct Handlers {
        std::function<void(const OutputRecord&)> output; // Kept until the next call.
        std::function<bool()> congested;

        /// `not_run` means that the child was found dead, and another may be tried. Unless the
        /// child is still `usable`, nothing that it started is left. Must not destroy the child.
        std::function<void(Outcome)> done;
    };

    /// The descriptors are those of forkserver::Ready.
    Child(Loop& loop, const Settings& settings, ForkServerLink& link, forkserver::Ready identity,
          std::vector<Descriptor> descriptors);

    ChildId id() const { return id_; }
    forkserver::ScriptId script() const { return script_; }
    bool usable() const { return state_ == State::idle; }

    void call(forkserver::Task task, const Script& script, Handlers handlers);

    /// Kills the call in progress, unless it has already ended.
    void stop(Ending ending, std::string message);

    void swept(const Swept& report);
    void fork_server_died();
    void fork_server_swept();

private:
    enum class State { idle, calling, ending, gone };

    void take(const OutputRecord& record) override;
    bool congested() const override;

    void send_task();
    void visit_channel();
    bool read_channel(int reports);
    void channel_closed(bool task_unread);
    void handle(const forkserver::LogPiece& piece);
    void handle(forkserver::Observation observation);
    void handle(forkserver::Finished finished);
    void emit_log_records(bool line_ended);
    void await_sweep();
    void finish(State next);
    void answer_when_drained(Outcome outcome);

    const Settings& settings_;
    ForkServerLink& link_;
    ChildId id_;
    forkserver::ScriptId script_;
    State state_ = State::idle;

    Watch channel_;
    bool channel_open_ = true;
    Outbox task_;
    FrameReader reports_;
    RecordCutter log_cutter_{Stream::log, false};
    LogLevel log_level_ = LogLevel::info;
    OutputSource standard_output_;
    OutputSource standard_error_;
    std::size_t output_bytes_ = 0;

    Handlers handlers_;
    std::optional<Outcome> outcome_;
    Clock::time_point began_;
    Timer deadline_;
    Timer next_visit_;
    Timer draining_;
};

} // namespace sluarun
