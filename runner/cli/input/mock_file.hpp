// A mock, read and checked. harness/mock.lua carries it out; sluarun-test(5) describes it.
#pragma once

#include "protocol/base/result.hpp"
#include "protocol/base/value.hpp"

#include <filesystem>

namespace sluarun::cli {

struct Mock {
    List commands;
    List files;
    List modules; // One that named a `file` has its text in `lua`.
    List http;
    List empty_pools;

    /// Adds entries that are tried after these.
    void append(const Mock& fallback);

    /// For the harness. Writes the files that have content into `scratch`.
    Result<Value> lay_out(const std::filesystem::path& scratch) const;
};

/// `folder` is where the files that it names are.
Result<Mock> read_mock(const Value& mapping, const std::filesystem::path& folder);
Result<Mock> read_mock_file(const std::filesystem::path& path);

} // namespace sluarun::cli
