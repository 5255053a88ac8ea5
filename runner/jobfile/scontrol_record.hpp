// Tells the keys that scontrol printed from look-alikes in a user's text.
//
// scontrol quotes nothing, so a comment can hold a line "Network=x". But its keys come in a fixed
// order, and only some values are a user's own. A record can be read if just one choice of keys
// fits that order.
#pragma once

#include "protocol/base/result.hpp"

#include <map>
#include <string_view>
#include <vector>

namespace sluarun::jobfile {

using ScontrolValues = std::map<std::string_view, std::string>;

class ScontrolRecord {
public:
    /// `text` starts with JobId=. Fails if no choice of keys makes it a whole record.
    static Result<ScontrolRecord> parse(std::string_view text);

    /// The values by key. Fails if they are in doubt.
    Result<ScontrolValues> values() const;

    /// Something that looks like a key.
    struct Mark {
        std::size_t key; // In `scontrol_keys`.
        std::size_t offset;
    };

private:
    std::string value_at(std::size_t index) const;

    std::string_view text_;
    std::vector<Mark> marks_; // Those that are keys in at least one reading.
};

} // namespace sluarun::jobfile
