// What the harness saw during one call. harness/main.lua is the other end.
#pragma once

#include "protocol/base/value.hpp"
#include "protocol/calls/output.hpp"

#include <algorithm>
#include <map>

namespace sluarun::cli {

struct Warning {
    std::string id; // Stable, for programs.
    std::string text;
    std::string place; // FILE:LINE, or as much of it as is known.
    std::string mend;

    bool operator==(const Warning&) const = default;
};

/// Something that a script did, such as "run ls", and where.
struct Effect {
    std::string text;
    std::string place;
    bool has_failed = false; // Known only if a drill has asked.

    bool operator==(const Effect&) const = default;
};

/// Names, each with a remark.
using Notes = std::map<std::string, std::string>;

/// Each list is bounded, however much a script does.
struct Observations {
    std::vector<Warning> warnings;
    std::vector<Effect> trace;
    std::vector<Effect> unmocked;
    std::vector<Effect> new_files; // In a drill. The text is the path.

    Notes non_functions;       // With their types.
    Notes undefined_names;     // Of those that the text reads, once the top level has run.
    Notes unknown_fields;      // Such as job.uid, with where it was looked up.
    Notes variables_set;       // By a setup.
    Notes variables_unchanged; // By a later function, with where it was seen to read one.
    std::string eagain_place;

    // When a drill kills a call, one of these is set.
    std::optional<Effect> killed_before;
    std::optional<Value> lost_result;

    /// `record` is of the stream `observation`.
    void add(const OutputRecord& record);
};

/// Adds those of `more` that `list` lacks, up to a number that anybody would read.
template <typename T>
void add_new(std::vector<T>& list, const std::vector<T>& more) {
    constexpr std::size_t most = 100;
    for (const T& item : more)
        if (list.size() < most && std::find(list.begin(), list.end(), item) == list.end())
            list.push_back(item);
}

} // namespace sluarun::cli
