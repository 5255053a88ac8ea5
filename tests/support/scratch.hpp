// A temporary folder that removes itself.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace sluarun::test {

/// Empty if the file cannot be read.
std::string content_of(const std::filesystem::path& file);

class Scratch {
public:
    Scratch();
    ~Scratch();
    Scratch(const Scratch&) = delete;
    Scratch& operator=(const Scratch&) = delete;

    const std::filesystem::path& folder() const { return folder_; }
    std::string path(const std::string& name) const { return folder_ / name; }

    /// Replaces the file in one step, and returns its path.
    std::string write(const std::string& name, std::string_view content) const;

    std::string read(const std::string& name) const { return content_of(path(name)); }
    std::vector<std::string> lines(const std::string& name) const;
    bool has(const std::string& name) const { return std::filesystem::exists(path(name)); }

private:
    std::filesystem::path folder_;
};

} // namespace sluarun::test
