#include "runner/supervisor/children/child_link.hpp"

#include "protocol/base/text.hpp"

#include <sys/wait.h>

#include <cstring>
#include <limits>

namespace sluarun {
namespace {

using forkserver::Finished;

// A call that prints no more than a pipe holds is never made to wait for the log.
constexpr std::size_t unhindered_output_bytes = 64 * kibibyte;
constexpr int all_reports = std::numeric_limits<int>::max();

Outcome outcome_of(int wait_status) {
    if (WIFSIGNALED(wait_status)) {
        const char* name = ::sigabbrev_np(WTERMSIG(wait_status));
        return Outcome::of(Ending::signalled, formatted("killed by signal {} (SIG{})",
                                                        WTERMSIG(wait_status), name ? name : "RT"));
    }
    Outcome outcome =
        Outcome::of(Ending::exited, formatted("exited with status {}", WEXITSTATUS(wait_status)));
    // It did not come from os.exit, so nothing shows that the function had begun, or was done.
    if (WEXITSTATUS(wait_status) == 0)
        outcome.message += ", without a result";
    else
        outcome.code = WEXITSTATUS(wait_status);
    return outcome;
}

} // namespace

ChildLink::ChildLink(Loop& loop, const Settings& settings, ForkServerLink& link,
                     forkserver::Ready identity, std::vector<Descriptor> descriptors)
    : link_(link), id_(identity.child), script_(identity.script),
      channel_(loop, std::move(descriptors.at(0))),
      standard_output_(loop, std::move(descriptors.at(1)), Stream::standard_output,
                       settings.unbuffered, *this),
      standard_error_(loop, std::move(descriptors.at(2)), Stream::standard_error,
                      settings.unbuffered, *this),
      deadline_(loop), next_visit_(loop), draining_(loop) {
    channel_.when_readable([this] { visit_channel(); });
}

void ChildLink::call(forkserver::CallTask task, const Script& script, CallHandlers handlers) {
    if (std::exchange(script_, script.id) != script.id)
        task.script = script.source;
    handlers_ = std::move(handlers);
    state_ = State::calling;
    is_last_call_ = task.last;
    has_heard_child_ = false;
    output_bytes_ = user_message_bytes_ = 0;
    began_ = Clock::now();
    task_.add(encode(task));
    send_task();
    deadline_.start(task.timeout, [this, timeout = task.timeout] {
        stop(Ending::timed_out, formatted("timed out after {} s", decimal(to_seconds(timeout))));
    });
}

void ChildLink::send_task() {
    is_task_lost_ = !task_.send_to(channel_.get());
    if (task_.unsent() > 0)
        channel_.when_writable([this] { send_task(); });
}

void ChildLink::stop(Ending ending, std::string message) {
    // A result that is already waiting came first.
    if (state_ == State::calling)
        read_channel(all_reports);
    if (state_ != State::calling)
        return;
    outcome_ = Outcome::of(ending, std::move(message));
    link_.order(forkserver::Stop{id_});
    await_sweep();
}

void ChildLink::visit_channel() {
    if (congested())
        next_visit_.start(congestion_pause, [this] { visit_channel(); });
    else if (read_channel(records_per_round))
        next_visit_.start({}, [this] { visit_channel(); });
    else if (channel_open_ && state_ != State::gone)
        channel_.when_readable([this] { visit_channel(); });
}

/// Returns whether more may be waiting.
bool ChildLink::read_channel(int reports) {
    // More than a socket holds, but a bound: a script may log as fast as we read.
    constexpr int max_reads = 8;
    for (int reads = 0; channel_open_ && state_ != State::gone; --reports) {
        if (reports == 0 || reads > max_reads)
            return true;
        auto report = reports_.next();
        if (report && !*report) {
            const auto bytes = channel_.read();
            if (!bytes)
                channel_closed(errno == ECONNRESET || is_task_lost_ || task_.unsent() > 0);
            if (!bytes || bytes->empty())
                break;
            reports_.feed(*bytes);
            has_heard_child_ = true;
            ++reads;
        } else if (report) {
            std::visit([this](auto& content) { handle(std::move(content)); }, **report);
            if (std::holds_alternative<Finished>(**report))
                break;
        } else {
            if (state_ == State::calling)
                outcome_ = Outcome::of(Ending::lost, "bad result: " + report.error().message);
            channel_closed(false);
        }
    }
    return false;
}

void ChildLink::channel_closed(bool task_unread) {
    channel_open_ = false;
    if (state_ == State::calling && task_unread && !has_heard_child_)
        outcome_ = Outcome::not_run(NotRun::no_child, "the child died before the call reached it");
    if (state_ == State::idle || state_ == State::calling) {
        link_.order(forkserver::Stop{id_});
        await_sweep();
    }
}

void ChildLink::handle(const forkserver::LogPiece& piece) {
    log_level_ = piece.level;
    if (piece.text.empty() && log_cutter_.empty())
        take({.level = log_level_});
    log_cutter_.feed(piece.text);
    emit_log_records(!piece.continues);
}

void ChildLink::handle(forkserver::Observation observation) {
    take({.stream = Stream::observation, .body = std::move(observation.json)});
}

void ChildLink::handle(forkserver::UserMessage message) {
    user_message_bytes_ += sizeof message + message.text.size();
    if (user_message_bytes_ <= forkserver::max_user_message_bytes)
        user_messages_.push_back(std::move(message.text));
}

void ChildLink::handle(const LeaseWish& wish) {
    if (state_ != State::calling || awaits_lease_)
        return;
    awaits_lease_ = std::make_shared<bool>();
    const auto answer = [this, wanted = std::weak_ptr(awaits_lease_)](const LeaseAnswer& given) {
        if (wanted.expired())
            return;
        awaits_lease_.reset();
        // It is small, and the child is reading. If the child has died, its channel will say so.
        Outbox reply;
        reply.add(forkserver::encode(given));
        reply.send_to(channel_.get());
    };
    if (const auto checked = check_wish(wish); !checked || !handlers_.lender)
        answer({.refusal = checked ? "only a job's setup can lease" : checked.error().message});
    else
        handlers_.lender(wish, answer);
}

void ChildLink::emit_log_records(bool line_ended) {
    while (auto record = log_cutter_.next(line_ended)) {
        record->level = log_level_;
        // A log line needs no newline to be whole.
        record->partial = record->partial && !(line_ended && log_cutter_.empty());
        take(*record);
    }
}

void ChildLink::handle(Finished finished) {
    if (state_ != State::calling)
        return;
    // A script can write to the channel, so nothing is believed that a child would not say.
    if (finished.outcome.ending > Ending::exited ||
        (is_last_call_ && finished.next == Finished::Next::stays)) {
        outcome_ = Outcome::of(Ending::lost, "bad result: it is not one that a call can have");
        return channel_closed(false);
    }
    outcome_ = std::move(finished.outcome);
    if (finished.next == Finished::Next::exits_leaving_programs)
        await_sweep();
    else
        finish(finished.next == Finished::Next::stays ? State::idle : State::gone);
}

void ChildLink::await_sweep() {
    state_ = State::ending;
    deadline_.start(link_.patience(), [this] { link_.replace("has stopped answering"); });
}

void ChildLink::swept(const Swept& report) {
    read_channel(all_reports);
    if (state_ == State::gone)
        return;
    if (!outcome_)
        outcome_ = outcome_of(report.wait_status);
    outcome_->killed_programs = report.killed_programs;
    finish(State::gone);
}

void ChildLink::fork_server_died() {
    if (state_ == State::calling)
        read_channel(all_reports);
    if (state_ == State::gone)
        return;
    if (!outcome_)
        outcome_ = Outcome::of(Ending::lost, "lost: the fork server died");
    state_ = State::ending;
    deadline_.cancel();
}

void ChildLink::fork_server_swept() {
    if (state_ == State::ending)
        swept({});
}

void ChildLink::finish(State next) {
    awaits_lease_.reset();
    state_ = next;
    deadline_.cancel();
    emit_log_records(true);
    Outcome outcome = std::move(*std::exchange(outcome_, std::nullopt));
    outcome.elapsed = Clock::now() - began_;
    outcome.user_messages = std::exchange(user_messages_, {});
    if (draining_.pending())
        return; // A resident that dies just after its call has ended changes nothing about it.
    standard_output_.seal();
    standard_error_.seal();
    answer_when_drained(std::move(outcome));
}

void ChildLink::answer_when_drained(Outcome outcome) {
    if (!standard_output_.drain() || !standard_error_.drain())
        draining_.start({}, [this, outcome] { answer_when_drained(outcome); });
    else if (const auto done = std::exchange(handlers_.done, nullptr))
        done(std::move(outcome));
}

void ChildLink::take(const OutputRecord& record) {
    output_bytes_ += record.body.size() + 1;
    if (handlers_.output)
        handlers_.output(record);
}

bool ChildLink::congested() const {
    return output_bytes_ > unhindered_output_bytes && handlers_.congested && handlers_.congested();
}

} // namespace sluarun
