#include "runner/supervisor/scripts/script_source.hpp"

#include "protocol/base/text.hpp"
#include "runner/supervisor/scripts/inspector.hpp"

#include <sodium.h>

namespace sluarun {
namespace {

// A top level can fail for a passing reason, such as a missing module or token file.
constexpr Duration second_chance_after = std::chrono::seconds(5);

// A call that has queued gets the script as it was read this long ago at most.
constexpr Duration reading_holds_for = std::chrono::milliseconds(50);

bool says_nothing_about_script(const Inspection& inspection) {
    const Ending ending = inspection.outcome.ending;
    return ending == Ending::lost || ending == Ending::not_run;
}

/// A file that is cut off between two functions is still valid Lua.
std::string lost_function(const Script& good, const Script& candidate, const ScriptFacts& now,
                          ScriptKind kind) {
    using enum ScriptFunction::Role;
    for (const ScriptFunction& function : contract_of(kind).functions) {
        const std::string_view name = function.name;
        if (!good.facts.defines(name) || now.defines(name) || function.role == extension)
            continue;
        if (function.role == kept)
            return formatted("it no longer defines {}; if that is meant, define an empty one",
                             name);
        if (candidate.id == good.id)
            return formatted(
                "its modules no longer define {}; if that is meant, edit the script itself", name);
    }
    return {};
}

Inspection unreadable(ScriptKind kind, const std::string& cause) {
    return {Outcome::of(Ending::load_failed, cause), {}, kind, cause};
}

std::string sha256_of(std::string_view text) {
    std::array<unsigned char, crypto_hash_sha256_BYTES> hash{};
    ::crypto_hash_sha256(hash.data(), reinterpret_cast<const unsigned char*>(text.data()),
                         text.size());
    std::array<char, 2 * hash.size() + 1> digits{};
    return ::sodium_bin2hex(digits.data(), digits.size(), hash.data(), hash.size());
}

} // namespace

ScriptSource::ScriptSource(Loop& loop, const Settings& settings, Dispatcher& dispatcher, Log& log,
                           const std::filesystem::path& path, ScriptKind kind)
    : loop_(loop), settings_(settings), dispatcher_(dispatcher), log_(log), path_(path),
      kind_(kind), file_(std::make_shared<ScriptFile>(path)), timer_(loop), reader_(loop) {}

ScriptPointer ScriptSource::make_version(forkserver::ScriptText source, ScriptFacts facts) {
    static forkserver::ScriptId last_id = 0;
    std::string hash = sha256_of(source.text);
    return std::make_shared<Script>(
        Script{++last_id, std::move(source), std::move(facts), std::move(hash)});
}

void ScriptSource::fall_back_on(std::string text) {
    fallback_ = make_version({path_, std::move(text)}, {});
}

void ScriptSource::look() {
    if (reading_since_)
        return;
    reading_since_ = Clock::now();
    reader_.run([this, file = file_, guarded = !dispatcher_.is_dry_run()] {
        return [this, text = file->read_if_changed(guarded)] { took(text); };
    });
}

void ScriptSource::took(Reading text) {
    read_since_ = *std::exchange(reading_since_, std::nullopt);
    if (!text) {
        on_disk_ = nullptr;
        verdict_due_since_.reset();
        set_problem(text.error().message);
    } else if (*text && (!on_disk_ || on_disk_->source.text != **text)) {
        on_disk_ = make_version({path_, std::move(**text)}, {});
        verdict_due_since_ = Clock::now();
        chances_ = 3;
        judge(on_disk_);
    } else if (!problem_.empty() && Clock::now() - judged_at_ > second_chance_after) {
        judge(on_disk_);
    }
    release_waiters();
}

void ScriptSource::refresh(Callback then) {
    waiting_.push_back({Clock::now(), Clock::now(), std::move(then)});
    release_waiters();
}

void ScriptSource::release_waiters() {
    while (!waiting_.empty() && may_go(waiting_.front())) {
        const Callback then = std::move(waiting_.front().then);
        waiting_.pop_front();
        then();
    }
    if (!waiting_.empty() && !timer_.pending())
        timer_.start(patience() / 10, [this] { release_waiters(); });
}

/// Leaves a setup half of its time for its other waits.
Duration ScriptSource::patience() const {
    return std::min(stall_after, settings_.queue_timeout / 2);
}

/// Begins whatever the waiter needs.
bool ScriptSource::may_go(const Waiter& waiter) {
    if (waiter.call != 0 && !dispatcher_.has(waiter.call))
        return true;
    const bool is_unread = read_since_ < waiter.since;
    if (is_unread)
        look();
    // Counted from the trouble's start, so that once it is known no further call waits for it.
    const auto trouble = is_unread ? reading_since_ : verdict_due_since_;
    const Duration waited = Clock::now() - std::min(waiter.began, trouble.value_or(waiter.began));
    const bool is_settled = !is_unread && !verdict_due_since_;
    if (!is_settled && waited < patience())
        return false;
    if (good_)
        return true;
    if (fallback_)
        judge(fallback_);
    const bool gives_up =
        waiter.call == 0 && !verdict_due_since_ && waited > settings_.queue_timeout;
    return !fallback_ && (is_settled || gives_up);
}

void ScriptSource::judge(const ScriptPointer& candidate) {
    if (judging_.insert(candidate->id).second)
        inspect(dispatcher_, candidate, {kind_}, nullptr,
                std::bind_front(&ScriptSource::judged, this, candidate));
}

void ScriptSource::judged(const ScriptPointer& candidate, Inspection inspection) {
    judging_.erase(candidate->id);
    judged_at_ = Clock::now();
    if (inspection.problem.empty() && good_)
        inspection.problem = lost_function(*good_, *candidate, inspection.facts, kind_);
    // A later edit may have been quicker to load.
    if (inspection.problem.empty() && (!good_ || good_->id <= candidate->id)) {
        auto accepted = std::make_shared<Script>(*candidate);
        accepted->facts = std::move(inspection.facts);
        good_ = std::move(accepted);
        log_.note(LogLevel::verbose, "loaded " + path_.string());
        if (on_accepted)
            on_accepted(good_);
    }
    if (candidate == fallback_)
        fallback_ = nullptr;
    if (candidate == on_disk_) {
        if (says_nothing_about_script(inspection) && --chances_ > 0)
            return judge(candidate);
        verdict_due_since_.reset();
        set_problem(std::move(inspection.problem));
    }
    release_waiters();
}

/// The script's own file need not change for its functions to: they may come from a module.
void ScriptSource::note_functions(std::string_view called, const Outcome& outcome) {
    if (!good_ || !on_disk_ || good_->id != on_disk_->id)
        return;
    const auto is_known = [&](std::string_view name) { return good_->facts.defines(name); };
    const bool has_gone = outcome.ending == Ending::load_failed && is_known(called);
    if ((has_gone || !std::ranges::all_of(outcome.defined, is_known)) &&
        Clock::now() - judged_at_ > stall_after)
        judge(on_disk_);
}

void ScriptSource::set_problem(std::string problem) {
    if (!problem.empty() && problem != problem_)
        log_.note(LogLevel::error,
                  formatted("{} is not usable: {}{}", path_.string(), problem,
                            good_ || fallback_ ? "; the last good script keeps serving" : ""));
    problem_ = std::move(problem);
}

Result<ScriptPointer> ScriptSource::serving() const {
    if (!good_ && !on_disk_)
        return Error{problem_.empty() ? hung_read() : problem_};
    return good_ ? good_ : on_disk_;
}

CallId ScriptSource::submit(CallOrder order, Clock::time_point since) {
    order.await_script = [this, since](CallId id) {
        waiting_.push_back({std::max(since, Clock::now() - reading_holds_for), Clock::now(),
                            [this, id] { dispatcher_.script_is_ready(id); }, id});
        release_waiters();
    };
    if (!order.script)
        order.script = [this] { return serving(); };
    order.done = [this, function = order.call.invocation.function,
                  done = std::move(order.done)](Outcome outcome) {
        note_functions(function, outcome);
        done(std::move(outcome));
    };
    return dispatcher_.submit(std::move(order));
}

void ScriptSource::inspect_file(const InspectionTarget& target,
                                const std::shared_ptr<CallObserver>& observer,
                                const std::function<void(Inspection)>& done) {
    const auto limit = std::make_shared<Timer>(loop_);
    limit->start(std::max(settings_.queue_timeout, stall_after),
                 [this, done] { done(unreadable(kind_, hung_read())); });
    // Kept here, since the timer and the requester must not end on the reader's thread.
    after_reading_.emplace_back([=, this](const Reading& text) {
        if (!limit->pending())
            return;
        limit->cancel();
        if (text)
            inspect(dispatcher_, make_version({path_, **text}, {}), target, observer, done);
        else
            done(unreadable(kind_, text.error().message));
    });
    reader_.run([this, path = path_, guarded = !dispatcher_.is_dry_run()] {
        return [this, text = ScriptFile(path).read_if_changed(guarded)] {
            after_reading_.front()(text);
            after_reading_.pop_front();
        };
    });
}

std::string ScriptSource::hung_read() const {
    return formatted("reading {} hangs", printable(path_.native()));
}

void ScriptSource::report_stalls(Status& status) const {
    const auto has_stalled = [this](const auto& since) {
        return since && Clock::now() - *since >= patience();
    };
    const char* meanwhile = good_ ? "; the last good script serves meanwhile" : "";
    if (has_stalled(reading_since_))
        status.stalls.push_back(hung_read() + meanwhile);
    if (has_stalled(verdict_due_since_))
        status.stalls.push_back(
            formatted("{} is slow to load{}", printable(path_.native()), meanwhile));
}

} // namespace sluarun
