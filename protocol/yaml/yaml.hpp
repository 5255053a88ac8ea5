// Values as YAML text, with the types of YAML 1.2's core schema.
#pragma once

#include "protocol/base/limits.hpp"
#include "protocol/base/result.hpp"
#include "protocol/base/value.hpp"

namespace sluarun {

// A document is built outside the Lua state, where the memory limit does not reach. Its size is
// that of its text, plus a share for each entry.
inline constexpr std::size_t max_document_bytes = 64 * mebibyte;
inline constexpr std::size_t document_entry_bytes = 32;

/// Quotes every string that some reader might take for anything else, and tags every other scalar,
/// which Slurm would otherwise read as a string.
std::string to_yaml(const Value& value);

/// Where a value stands, and each of its elements or members.
struct YamlLines {
    int line = 1;
    std::vector<YamlLines> children;
};

struct YamlOptions {
    bool refuses_slips = false; // A repeated key, or a no-break space outside quotes.

    bool keeps_spelling = false;    // Every scalar but a null stays text.
    bool types_only_by_tag = false; // As Slurm reads: even a null stays text, unless it has a tag.
    std::size_t max_bytes = max_document_bytes;
    YamlLines* lines = nullptr; // Filled in if given.
};

/// Reads one document. Each alias is a copy and counts toward the size. A key stays text.
Result<Value> parse_yaml(std::string_view text, const YamlOptions& options = {});

/// What a scalar without quotes stands for, unless it is a null.
Value resolve_plain_scalar(std::string_view text);

} // namespace sluarun
