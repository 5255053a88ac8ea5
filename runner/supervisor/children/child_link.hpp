// The supervisor's end of one child: it sends a call, keeps its deadline, and says what became of
// it. Of several causes, the first wins.
#pragma once

#include "protocol/wire/frame.hpp"
#include "runner/supervisor/calls/child_supply.hpp"
#include "runner/supervisor/children/fork_server_link.hpp"
#include "runner/supervisor/children/output_source.hpp"

namespace sluarun {

class ChildLink final : public CallProcess, OutputSink {
public:
    /// The descriptors are those of forkserver::Ready.
    ChildLink(Loop& loop, const Settings& settings, ForkServerLink& link,
              forkserver::Ready identity, std::vector<Descriptor> descriptors);

    ChildId id() const { return id_; }

    bool usable() const override { return state_ == State::idle; }
    void call(forkserver::CallTask task, const Script& script, CallHandlers handlers) override;
    void stop(Ending ending, std::string message) override;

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
    void handle(forkserver::UserMessage message);
    void handle(const LeaseWish& wish);
    void handle(forkserver::LoadCurl order) { link_.order(order); }
    void handle(forkserver::Finished finished);
    void emit_log_records(bool line_ended);
    void await_sweep();
    void finish(State next);
    void answer_when_drained(Outcome outcome);

    ForkServerLink& link_;
    ChildId id_;
    forkserver::ScriptId script_;
    State state_ = State::idle;
    bool is_last_call_ = false;

    Watch channel_;
    bool channel_open_ = true;
    Outbox task_;
    bool is_task_lost_ = false;
    bool has_heard_child_ = false; // Then what it has left unread is not its task.
    Inbox<forkserver::Report> reports_{forkserver::decode<forkserver::Report>, max_message_bytes};
    RecordCutter log_cutter_{Stream::log, false};
    LogLevel log_level_ = LogLevel::info;
    OutputSource standard_output_;
    OutputSource standard_error_;
    std::size_t output_bytes_ = 0;
    std::vector<std::string> user_messages_;
    std::size_t user_message_bytes_ = 0;

    CallHandlers handlers_;
    std::shared_ptr<bool> awaits_lease_; // Set until the answer is sent, or the call has ended.
    std::optional<Outcome> outcome_;
    Clock::time_point began_;
    Timer deadline_;
    Timer next_visit_;
    Timer draining_;
};

} // namespace sluarun
