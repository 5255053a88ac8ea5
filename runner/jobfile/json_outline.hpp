// Finds where the parts of a JSON document begin and end, so that only the wanted ones are parsed.
// As values, all the jobs of a large cluster would take gigabytes.
#pragma once

#include "protocol/base/result.hpp"
#include "protocol/base/value.hpp"

#include <functional>

namespace sluarun::jobfile {

/// The JSON value at the start of `text`, up to its end. Only its brackets and quotes are checked.
Result<std::string_view> leading_json(std::string_view text);

/// `array` is a result of `leading_json`. An error from `visit` ends the walk.
Result<> for_each_element(std::string_view array,
                          const std::function<Result<>(std::string_view)>& visit);

class JsonObject {
public:
    struct Member {
        std::string_view key;
        std::string_view json;
    };

    /// `object` is a result of `leading_json`.
    static Result<JsonObject> outline(std::string_view object);

    const std::vector<Member>& members() const { return members_; }

    /// A member's JSON text; empty if there is none.
    std::string_view json(std::string_view key) const;
    bool has(std::string_view key) const { return !json(key).empty(); }

    /// A member's value; null if there is none.
    Result<Value> parse(std::string_view key) const;

private:
    std::vector<Member> members_;
};

} // namespace sluarun::jobfile
