#include "tests/support/scratch.hpp"

#include <fstream>
#include <sstream>

namespace sluarun::test {

namespace fs = std::filesystem;

std::string content_of(const fs::path& file) {
    std::ostringstream content;
    content << std::ifstream(file, std::ios::binary).rdbuf();
    return content.str();
}

Scratch::Scratch() {
    std::string pattern = fs::temp_directory_path() / "sluarun-XXXXXX";
    if (!::mkdtemp(pattern.data()))
        throw std::system_error(errno, std::generic_category(), pattern);
    folder_ = pattern;
}

Scratch::~Scratch() {
    std::error_code ignored;
    fs::remove_all(folder_, ignored);
}

std::string Scratch::write(const std::string& name, std::string_view content) const {
    const std::string draft = path(name + ".draft");
    fs::create_directories(fs::path(draft).parent_path());
    std::ofstream(draft, std::ios::binary) << content;
    fs::permissions(draft, fs::perms::group_write | fs::perms::others_write,
                    fs::perm_options::remove);
    fs::rename(draft, path(name));
    return path(name);
}

std::vector<std::string> Scratch::lines(const std::string& name) const {
    std::vector<std::string> found;
    std::ifstream file(path(name));
    for (std::string line; std::getline(file, line);)
        found.push_back(line);
    return found;
}

} // namespace sluarun::test
