#include "runner/jobfile/scontrol_record.hpp"

#include "protocol/base/limits.hpp"
#include "runner/jobfile/scanning.hpp"
#include "runner/jobfile/scontrol_keys.hpp"

#include <bitset>
#include <unordered_map>

namespace sluarun::jobfile {
namespace {

using Mark = ScontrolRecord::Mark;
using Keys = std::bitset<scontrol_keys.size()>;

constexpr std::size_t max_record_bytes = 4 * mebibyte;
constexpr std::size_t max_marks = 10'000;

constexpr std::size_t key_named(std::string_view name) {
    return static_cast<std::size_t>(std::ranges::find(scontrol_keys, name, &ScontrolKey::name) -
                                    scontrol_keys.begin());
}

constexpr std::size_t last_sure_key = key_named("WorkDir");
constexpr std::size_t first_closing_key = key_named("StdOut");

/// The order of the keys, as an automaton whose state is the key whose value is being read.
struct Order {
    std::array<Keys, scontrol_keys.size()> may_follow; // For each key, those it can come next to.
    std::array<std::size_t, scontrol_keys.size()> rank{};
    Keys required;
    Keys may_end;
    Keys may_hold_keys;

    explicit Order(bool batch) {
        for (std::size_t key = 0; key < scontrol_keys.size(); ++key) {
            const Printed printed = scontrol_keys[key].printed;
            rank[key] = printed == Printed::any_order ? rank[key - 1] : key;
            required[key] = printed == Printed::always || (batch && printed == Printed::if_batch);
            // What is pasted below a record looks like more of its last value.
            may_hold_keys[key] = scontrol_keys[key].holds == Holds::anything || key > last_sure_key;
            may_follow[key] = may_end;
            for (std::size_t peer = rank[key]; peer < key; ++peer)
                may_follow[peer].set(key);
            if (required[key])
                may_end.reset();
            may_end.set(key);
        }
    }
};

const Order& order_for(bool batch) {
    static const Order orders[] = {Order(false), Order(true)};
    return orders[batch ? 1 : 0];
}

/// With a linear search a large file takes 1.25 times as long.
std::optional<std::size_t> find_key(std::string_view name) {
    static const auto keys = [] {
        std::unordered_map<std::string_view, std::size_t> by_name;
        for (const ScontrolKey& key : scontrol_keys)
            by_name.emplace(key.name, by_name.size());
        return by_name;
    }();
    const auto found = keys.find(name);
    return found == keys.end() ? std::nullopt : std::optional(found->second);
}

bool begins_line(std::string_view text, std::size_t offset) {
    const std::size_t before = text.substr(0, offset).find_last_not_of(" \t");
    return before == nowhere || text[before] == '\n';
}

/// Stops once it has more than `max_marks`.
std::vector<Mark> find_marks(std::string_view text) {
    std::vector<Mark> marks;
    for (std::size_t from = 0, equals = 0;
         marks.size() <= max_marks && (equals = text.find('=', from)) != nowhere;
         from = equals + 1) {
        std::size_t start = equals;
        while (start > from && static_cast<unsigned char>(text[start - 1]) > ' ')
            --start;
        if (start == from && from > 0)
            continue; // The second = of one word.
        if (const auto key = find_key(text.substr(start, equals - start)))
            marks.push_back({*key, start});
    }
    const auto is_misplaced = [&](const Mark& mark) {
        return !scontrol_keys[mark.key].mid_line && !begins_line(text, mark.offset);
    };
    // In doubt, assume `scontrol -o`: that keeps more marks, and so never drops a true key.
    const bool one_line = std::ranges::any_of(marks, [&](const Mark& mark) {
        return mark.key == key_named("SubmitTime") && is_misplaced(mark);
    });
    if (!one_line && marks.size() <= max_marks)
        std::erase_if(marks, is_misplaced);
    return marks;
}

bool looks_like_key(std::string_view text) {
    const std::string_view word = text.substr(0, text.find_first_of(blanks));
    return word.contains('=') && word.front() >= 'A' && word.front() <= 'Z';
}

/// Newer releases add keys at the end of a record. They are no part of the value before them.
std::string_view before_unknown_key(std::string_view value) {
    for (std::size_t blank = 0; (blank = value.find(' ', blank)) != nowhere; ++blank)
        if (looks_like_key(value.substr(blank + 1)))
            return value.substr(0, blank);
    return value;
}

/// And anywhere on a line of their own, which scontrol indents by three spaces.
std::string_view before_unknown_line(std::string_view value) {
    constexpr std::string_view new_line = "\n   ";
    for (std::size_t end = 0; (end = value.find(new_line, end)) != nowhere; ++end)
        if (const std::string_view line = value.substr(end + new_line.size());
            looks_like_key(line) && !find_key(line.substr(0, line.find('='))))
            return value.substr(0, end);
    return value;
}

} // namespace

Result<ScontrolRecord> ScontrolRecord::parse(std::string_view text) {
    if (text.size() > max_record_bytes)
        return Error{formatted("is larger than {} MiB", max_record_bytes / mebibyte)};
    const std::vector<Mark> marks = find_marks(text);
    if (marks.size() > max_marks)
        return Error{formatted("has more than {} keys", max_marks)};
    const Order& order = order_for(!text.contains(" BatchFlag=0 "));

    // Forwards: the marks that can be keys, given all that is before them.
    std::vector<bool> reachable(marks.size());
    Keys states;
    Keys reached;
    for (std::size_t index = 0; index < marks.size(); ++index) {
        const std::size_t key = marks[index].key;
        reachable[index] = index == 0 || (states & order.may_follow[key]).any();
        states &= order.may_hold_keys;
        if (reachable[index])
            reached[key] = states[key] = true;
    }
    for (std::size_t key = 0; key < scontrol_keys.size(); ++key)
        if (order.required[key] && !reached[key])
            return Error{formatted("has no {}= where one belongs", scontrol_keys[key].name)};

    // Backwards: those of them after which the rest can complete the record.
    ScontrolRecord record;
    record.text_ = text;
    states = order.may_end;
    for (std::size_t index = marks.size(); index-- > 0;) {
        const std::size_t key = marks[index].key;
        const bool completes = states[key];
        states &= order.may_hold_keys;
        if (completes)
            states |= order.may_follow[key];
        if (completes && reachable[index])
            record.marks_.push_back(marks[index]);
    }
    std::ranges::reverse(record.marks_);
    return record;
}

Result<ScontrolValues> ScontrolRecord::values() const {
    const auto& rank = order_for(false).rank;
    ScontrolValues values;
    std::size_t highest_rank = 0;
    for (std::size_t index = 0; index < marks_.size(); ++index) {
        const std::size_t key = marks_[index].key;
        const std::string_view name = scontrol_keys[key].name;
        if (rank[key] < highest_rank || !values.emplace(name, value_at(index)).second)
            return Error{formatted("is ambiguous: a user's text, such as a job name or comment, "
                                   "imitates scontrol's own keys around {}=",
                                   name)};
        highest_rank = std::max(highest_rank, rank[key]);
    }
    return values;
}

std::string ScontrolRecord::value_at(std::size_t index) const {
    const Mark& mark = marks_[index];
    const ScontrolKey& key = scontrol_keys[mark.key];
    const bool is_last = index + 1 == marks_.size();
    std::string_view raw = text_.substr(0, is_last ? nowhere : marks_[index + 1].offset)
                               .substr(mark.offset + key.name.size() + 1);
    if (key.holds == Holds::word)
        return std::string(first_word(raw));
    raw = mark.key >= first_closing_key ? before_unknown_key(raw) : before_unknown_line(raw);

    std::string value;
    for (std::size_t at = 0; at < raw.size(); ++at)
        if (raw.substr(at, 2) != "\r\n")
            value += raw[at];
    if (is_last) {
        // A prompt may follow. Only a comment is likely to have more lines of its own.
        const std::size_t gap = key.name.ends_with("Comment") ? value.find("\n\n") : nowhere;
        value.resize(gap != nowhere ? gap : first_line(value).size());
    }
    value.resize(value.find_last_not_of(blanks) + 1);
    return value;
}

} // namespace sluarun::jobfile
