#include "runner/cli/admin/slurm_conf.hpp"

#include "protocol/base/text.hpp"
#include "protocol/posix/io.hpp"

#include <boost/algorithm/string/replace.hpp>

#include <algorithm>

namespace sluarun::cli {
namespace {

namespace fs = std::filesystem;

struct Values {
    std::string cluster;
    std::string state_save_location = "/var/spool";
};

std::string with_cluster(const std::string& path, const Values& values) {
    return boost::replace_first_copy(path, "%c", values.cluster);
}

/// Removes the first line, without its comment, joined to the next if it ends in a backslash.
std::string take_entry(std::string_view& text) {
    std::string entry;
    do {
        if (!entry.empty())
            entry.pop_back();
        const std::string_view line = take_file_line(text);
        entry += line.substr(0, line.find('#'));
        entry.erase(entry.find_last_not_of(" \t") + 1);
    } while (entry.ends_with('\\'));
    return entry;
}

/// Removes a key or a value, and the blanks or = before it.
std::string take_word(std::string_view& entry, std::string_view ends) {
    entry.remove_prefix(std::min(entry.find_first_not_of("= \t"), entry.size()));
    if (entry.starts_with('"')) {
        entry.remove_prefix(1);
        return std::string(take_until(entry, '"'));
    }
    const std::string_view word = entry.substr(0, entry.find_first_of(ends));
    entry.remove_prefix(word.size());
    return std::string(word);
}

bool read_values(const fs::path& file, Values& values, int includes_left) {
    const auto content = read_file(file, 64 * mebibyte);
    if (!content)
        return false;
    for (std::string_view text = without_byte_order_mark(*content); !text.empty();) {
        const std::string entry = take_entry(text);
        for (std::string_view rest = entry; !rest.empty();) {
            const std::string key = lowered(take_word(rest, "= \t"));
            const std::string value = take_word(rest, " \t");
            if (key == "statesavelocation")
                values.state_save_location = value;
            else if (key == "clustername")
                values.cluster = lowered(value);
            else if (key == "include" && includes_left > 0)
                read_values(file.parent_path() / with_cluster(value, values), values,
                            includes_left - 1);
        }
    }
    return true;
}

} // namespace

fs::path slurm_conf_path() {
    const char* named = std::getenv("SLURM_CONF");
    std::error_code ignored;
    return fs::absolute(named && *named ? named : "/etc/slurm/slurm.conf", ignored);
}

fs::path state_save_location(const fs::path& slurm_conf) {
    constexpr int deepest_include = 4;
    Values values;
    if (!read_values(slurm_conf, values, deepest_include))
        return {};
    return with_cluster(values.state_save_location, values);
}

} // namespace sluarun::cli
