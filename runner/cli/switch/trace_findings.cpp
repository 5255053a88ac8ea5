#include "runner/cli/switch/trace_findings.hpp"

#include "protocol/base/json.hpp"
#include "protocol/base/text.hpp"
#include "protocol/kinds/switch/contract.hpp"

#include <ranges>
#include <set>

namespace sluarun::cli {
namespace {

std::vector<Effect> effects_of(const CallReport& call, std::initializer_list<const char*> actions) {
    std::vector<Effect> effects = call.seen.trace;
    std::erase_if(effects, [&](const Effect& effect) {
        return std::ranges::none_of(
            actions, [&](const char* action) { return effect.text.starts_with(action); });
    });
    return effects;
}

std::vector<std::string> words_of(const Effect& effect) {
    std::vector<std::string> words(1);
    for (const char letter : effect.text)
        if (std::isalnum(static_cast<unsigned char>(letter)))
            words.back() += letter;
        else if (!words.back().empty())
            words.emplace_back();
    return words;
}

/// The one word in which they differ, if it has a digit, as the name of a node or a port does.
std::optional<std::string> counter_of(const Effect& effect, const Effect& sibling) {
    const auto words = words_of(effect);
    const auto others = words_of(sibling);
    std::set<std::string> differing;
    for (const auto& [word, other] : std::views::zip(words, others))
        if (word != other)
            differing.insert(word);
    if (effect.place != sibling.place || words.size() != others.size() || differing.size() != 1 ||
        differing.begin()->find_first_of("0123456789") == std::string::npos)
        return {};
    return *differing.begin();
}

/// The scalars at its top, as a command line would have them.
std::vector<std::string> texts_in(const Value& jobinfo) {
    std::vector<std::string> texts;
    const auto add = [&](const Value& value) {
        texts.push_back(value.as<std::string>() ? *value.as<std::string>() : to_json(value));
    };
    if (const auto* members = jobinfo.as<Dictionary>())
        std::ranges::for_each(*members | std::views::values, add);
    else
        add(jobinfo);
    return texts;
}

} // namespace

std::vector<Effect> requests_of(const CallReport& call) {
    return effects_of(call, {"run ", "http "});
}

std::vector<Effect> changes_of(const CallReport& call) {
    auto changes = effects_of(call, {"run ", "http ", "write ", "remove ", "rename "});
    std::erase_if(changes,
                  [](const Effect& effect) { return effect.text.starts_with("http GET "); });
    return changes;
}

std::optional<Warning> find_shared_file(const CallReport& one, const CallReport& other) {
    constexpr std::string_view write = "write ";
    const std::vector<Effect> changes = changes_of(one);
    if (changes.empty() || !changes.front().text.starts_with(write) ||
        !std::ranges::contains(other.seen.trace, changes.front()))
        return {};
    const std::string path = changes.front().text.substr(write.size());
    const auto empties = [&](const Effect& file) { return file.text.ends_with(path); };
    const auto hands_on = [&](const Effect& effect) {
        return (effect.text.starts_with("run ") || effect.text.starts_with("rename ")) &&
               effect.text.contains(path) && !effect.text.contains("flock");
    };
    if (std::ranges::none_of(one.seen.new_files, empties) ||
        std::ranges::none_of(changes, hands_on))
        return {};
    return Warning{"shared-file",
                   "Every setup writes this file and hands it on, without a lock, so a job can get "
                   "what another has written.",
                   changes.front().place,
                   "Keep it in the folder that sluarun.scratch() gives, or take a lock first."};
}

std::optional<Warning> find_partial_teardown(const CallReport& setup, const CallReport& teardown) {
    std::set<std::string> named;
    for (const Effect& effect : changes_of(teardown))
        named.insert_range(words_of(effect));
    const std::vector<Effect> changes = changes_of(setup);
    for (const auto& [first, second] : changes | std::views::pairwise)
        for (const auto& [kept, undone] : {std::tie(first, second), std::tie(second, first)}) {
            const auto missed = counter_of(kept, undone);
            const auto found = counter_of(undone, kept);
            // A short number may stand in the teardown for any reason.
            if (missed && found && found->size() > 2 && named.contains(*found) &&
                !named.contains(*missed))
                return Warning{"partial-teardown",
                               formatted("The setup does this for {} and for {}, but the teardown "
                                         "names only {}.",
                                         *missed, *found, *found),
                               kept.place, "Have the teardown go through all that the setup does."};
        }
    return {};
}

std::optional<std::size_t> find_late_claim(const CallReport& one, const CallReport& other,
                                           const JobRecord& job, const Source& source) {
    const std::vector<Effect> requests = requests_of(one);
    const Jobinfo jobinfo = judge_setup(one.outcome).jobinfo;
    if (requests.empty() || !jobinfo || jobinfo != judge_setup(other.outcome).jobinfo ||
        !std::ranges::contains(other.seen.trace, requests.front()))
        return {};
    std::string known = requests.front().text;
    for (const FieldId field : {FieldId("account"), FieldId("network"), FieldId("partition"),
                                FieldId("user_name"), FieldId("user_id"), FieldId("group_id")}) {
        const std::string text = texts_in(job.get(field)).front();
        if (std::ranges::contains(words_of(requests.front()), text))
            return {};
        known += ' ' + text;
    }
    for (const Token& token : source.tokens())
        known.append(" ").append(token.text);
    const auto known_words = words_of({known});
    for (const std::string& text : texts_in(*jobinfo)) {
        const bool is_answer = std::ranges::any_of(words_of({text}), [&](const std::string& word) {
            return !word.empty() && !std::ranges::contains(known_words, word);
        });
        for (std::size_t index = 1; is_answer && index < requests.size(); ++index)
            if (requests[index].text.contains(text))
                return index;
    }
    return {};
}

} // namespace sluarun::cli
