// Reads a script from disk, cheaply enough to be asked before every call. It may block.
#pragma once

#include "protocol/base/result.hpp"

#include <filesystem>
#include <optional>
#include <tuple>

namespace sluarun {

class ScriptFile {
public:
    explicit ScriptFile(std::filesystem::path path) : path_(std::move(path)) {}

    /// The text, or nothing if it is certain to be what the last successful call returned. With
    /// `guarded`, a file that other users could change is refused.
    Result<std::optional<std::string>> read_if_changed(bool guarded);

private:
    using Stamp = std::tuple<std::uint64_t, std::uint64_t, std::int64_t, std::int64_t>;

    std::filesystem::path path_;
    std::optional<Stamp> settled_;
};

} // namespace sluarun
