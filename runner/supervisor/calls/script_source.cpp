#include "runner/supervisor/calls/script_source.hpp"

#include "protocol/text.hpp"
#include "runner/supervisor/calls/inspector.hpp"

namespace sluarun {
namespace {

// A top level can fail for a passing reason, such as a missing module or token file.
constexpr Duration second_chance_after = std::chrono::seconds(5);

bool says_nothing_about_script(const Inspection& inspection) {
    const Ending ending = inspection.outcome.ending;
    return ending == Ending::lost || ending == Ending::not_run;
}

} // namespace

ScriptSource::ScriptSource(Dispatcher& dispatcher, Log& log, const std::filesystem::path& path,
                           ScriptKind kind)
    : dispatcher_(dispatcher), log_(log), file_(path), kind_(kind) {}

ScriptPointer ScriptSource::make_version(forkserver::ScriptText source, ScriptFacts facts) {
    static forkserver::ScriptId last_id = 0;
    return std::make_shared<Script>(Script{++last_id, std::move(source), std::move(facts)});
}

void ScriptSource::fall_back_on(std::string text) {
    fallback_ = make_version({file_.path(), std::move(text)}, {});
}

void ScriptSource::read_file() {
    auto text = file_.read_if_changed(!dispatcher_.is_dry_run());
    if (!text) {
        on_disk_ = nullptr;
        verdict_due_ = false;
        set_problem(text.error().message);
    } else if (*text && (!on_disk_ || on_disk_->source.text != **text)) {
        on_disk_ = make_version({file_.path(), std::move(**text)}, {});
        verdict_due_ = true;
        chances_ = 3;
    }
}

void ScriptSource::refresh(Callback then) {
    read_file();
    const bool rejected = on_disk_ && !problem_.empty();
    if (!judging_ &&
        (verdict_due_ || (rejected && Clock::now() - judged_at_ > second_chance_after)))
        judge(on_disk_);
    else if (!judging_ && needs_fallback())
        judge(fallback_);
    if (verdict_due_ || needs_fallback() || !waiting_.empty())
        waiting_.push_back(std::move(then));
    else
        then();
}

void ScriptSource::judge(const ScriptPointer& candidate) {
    judging_ = true;
    inspect(dispatcher_, candidate, kind_, nullptr,
            std::bind_front(&ScriptSource::judged, this, candidate));
}

void ScriptSource::judged(const ScriptPointer& candidate, Inspection inspection) {
    judging_ = false;
    judged_at_ = Clock::now();
    if (inspection.problem.empty()) {
        auto accepted = std::make_shared<Script>(*candidate);
        accepted->facts = std::move(inspection.facts);
        good_ = std::move(accepted);
        log_.note(LogLevel::verbose, "loaded " + file_.path().string());
        if (on_accepted)
            on_accepted(good_);
    }
    const bool is_current = candidate == on_disk_;
    if (is_current && (!says_nothing_about_script(inspection) || --chances_ <= 0)) {
        verdict_due_ = false;
        set_problem(std::move(inspection.problem));
    }
    if (candidate == fallback_)
        fallback_ = nullptr;
    if (verdict_due_ || needs_fallback())
        return judge(verdict_due_ ? on_disk_ : fallback_);
    for (const Callback& then : std::exchange(waiting_, {}))
        then();
}

void ScriptSource::set_problem(std::string problem) {
    if (!problem.empty() && problem != problem_)
        log_.note(LogLevel::error,
                  formatted("{} is not usable: {}{}", file_.path().string(), problem,
                            good_ || fallback_ ? "; the last good script keeps serving" : ""));
    problem_ = std::move(problem);
}

CallId ScriptSource::submit(Order order, Substitute substitute) {
    const CallId id = dispatcher_.accept(std::move(order));
    refresh([this, id, substitute = std::move(substitute)] {
        // With no good version, a call runs the bad one, and so ends as it would in Slurm.
        ScriptPointer script = good_ ? good_ : on_disk_;
        if (substitute)
            script = substitute(std::move(script));
        if (script)
            dispatcher_.proceed(id, std::move(script));
        else
            dispatcher_.end(id, Ending::load_failed, problem_);
    });
    return id;
}

void ScriptSource::inspect_file(std::shared_ptr<Audience> audience,
                                const std::function<void(Inspection)>& done) {
    auto text = ScriptFile(file_.path()).read_if_changed(!dispatcher_.is_dry_run());
    if (text)
        inspect(dispatcher_, make_version({file_.path(), std::move(**text)}, {}), kind_,
                std::move(audience), done);
    else
        done({Outcome::of(Ending::load_failed, text.error().message), {}, text.error().message});
}

} // namespace sluarun
