#include "runner/cli/report/call_recorder.hpp"

namespace sluarun::cli {

Watcher up_to_level(LogLevel level, Watcher watcher) {
    return [level, watcher = std::move(watcher)](const Progress& progress) {
        const auto* record = std::get_if<OutputRecord>(&progress);
        if (!record || record->stream != Stream::log || record->level <= level)
            watcher(progress);
    };
}

Watcher CallRecorder::watch(CallReport model) {
    const Timeline timeline(console_, report_.kind,
                            model.script.empty() ? script_.native() : model.script);
    latest_ = std::make_shared<Watched>(std::move(model), timeline);
    return up_to_level(level_, [this, request = latest_](const Progress& progress) {
        record(*request, progress);
    });
}

void CallRecorder::record(Watched& request, const Progress& progress) {
    const auto* started = std::get_if<CallStarted>(&progress);
    const auto* ended = std::get_if<CallEnded>(&progress);
    const auto* output = std::get_if<OutputRecord>(&progress);
    if (!output && !is_open(request)) {
        open_.insert(last_shown_ = request.call.emplace(report_.calls.size()));
        CallReport& call = report_.calls.emplace_back(request.model);
        call.function = started ? started->function : ended->function;
        call.attempt = started ? started->attempt : ended->attempt;
        request.timeline.show_heading(call, false);
    } else if (is_open(request) && std::exchange(last_shown_, *request.call) != request.call) {
        request.timeline.show_heading(last_shown(), true);
    }
    if (output) {
        if (is_open(request) && (keeps_output_ || output->stream == Stream::observation))
            last_shown().add(*output);
        request.timeline.show_output(*output);
    } else if (ended) {
        open_.erase(last_shown_);
        last_shown().outcome = ended->outcome;
        request.timeline.show_end(*ended);
    }
}

void CallRecorder::end_if_unseen(std::string_view function, Outcome outcome) {
    if (is_open(*latest_) && outcome.ending == Ending::not_run)
        outcome = Outcome::of(Ending::lost, outcome.message);
    if (is_open(*latest_) || !latest_->call)
        record(*latest_,
               CallEnded{.function = std::string(function), .outcome = std::move(outcome)});
}

bool CallRecorder::is_undoing() const {
    return std::ranges::any_of(open_, [this](std::size_t index) {
        const ScriptFunction* function =
            contract_of(report_.kind).find(report_.calls[index].function);
        return function && function->undoes;
    });
}

} // namespace sluarun::cli
