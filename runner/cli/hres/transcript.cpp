#include "runner/cli/hres/transcript.hpp"

#include "protocol/hres_round.hpp"
#include "protocol/text.hpp"
#include "runner/cli/life/life.hpp"
#include "runner/cli/story/story_json.hpp"
#include "runner/cli/terminal/wording.hpp"

namespace sluarun::cli {

Watcher Transcript::watch(const hres::Resource& resource) {
    const std::size_t index = story_.calls.size();
    const std::string script = *hres::script_of(resource.name, resource.config);
    story_.calls.push_back({.step = step, .script = script});
    details_.push_back({{"resource", resource.name}});
    const Timeline timeline(console_, script);
    return up_to_level(level_, std::bind_front(&Transcript::record, this, index, timeline));
}

void Transcript::record(std::size_t index, const Timeline& timeline, const Progress& progress) {
    CallStory& call = story_.calls[index];
    const auto* started = std::get_if<CallStarted>(&progress);
    if (started) {
        call.function = started->function;
        open_.insert(index);
    }
    if (std::exchange(speaker_, index) != index || started)
        console_.line(formatted("{} for {}{}", call.function,
                                *details_[index].front().second.as<std::string>(),
                                started ? "" : ", continued"),
                      Tone::heading);
    if (!started)
        timeline.watcher()(progress);
    if (const auto* output = std::get_if<OutputRecord>(&progress);
        output && (keeps_output_ || output->stream == Stream::observation))
        call.add(*output);
    if (const auto* ended = std::get_if<CallEnded>(&progress))
        record_end(index, ended->outcome);
}

void Transcript::record_end(std::size_t index, const Outcome& outcome) {
    open_.erase(index);
    CallStory& call = story_.calls[index];
    call.outcome = outcome;
    const hres::Verdict verdict = hres::judge(call.function, outcome);
    if (outcome.ending != Ending::undefined)
        call.outcome.code = verdict.code;
    if (!verdict.ok() && verdict.code != outcome.code)
        console_.item("code", std::to_string(verdict.code));

    const std::string_view payload = hres::payload_of(outcome);
    if (call.function == hres::function::prerun || call.function == hres::function::async_prerun)
        details_[index].emplace_back("payload", text_or_null(payload));
    if (!payload.empty())
        console_.item("payload", shortened(printable(payload), 69));
}

/// They follow the end of their call at once, so that call is still the speaker.
void Transcript::show_changes(const std::string& resource,
                              const std::vector<hres::LayerChange>& changes) {
    List list;
    for (const hres::LayerChange& change : changes) {
        const char* state = change.disabled ? "disabled" : "enabled";
        console_.item("layer",
                      formatted("{} of {} is {}", in_quotes(change.name), printable(resource),
                                change.down ? "down" : state),
                      Tone::notice);
        list.emplace_back(Dictionary{
            {"name", change.name}, {"disable_layer", change.disabled}, {"down", change.down}});
    }
    details_[speaker_].emplace_back("layers", std::move(list));
}

void Transcript::show_move(const std::string& node) const {
    console_.prose(formatted("The job goes to {} instead.", node), Tone::notice);
}

bool Transcript::is_undoing() const {
    return std::ranges::any_of(open_, [this](std::size_t index) {
        const std::string& function = story_.calls[index].function;
        return hres::undoes(function) || function == hres::function::destroy_context;
    });
}

void Transcript::add_details(Dictionary& json) const {
    Value& calls = std::ranges::find(json, "calls", &Dictionary::value_type::first)->second;
    List detailed;
    for (const Value& call : *calls.as<List>()) {
        Dictionary object = *call.as<Dictionary>();
        const Dictionary& details = details_[detailed.size()];
        object.insert(object.begin() + 1, details.begin(), details.end());
        detailed.emplace_back(std::move(object));
    }
    calls = std::move(detailed);
}

} // namespace sluarun::cli
