#include "runner/cli/service/slurm_conf.hpp"

#include "client/files.hpp"
#include "protocol/text.hpp"
#include "runner/cli/terminal/wording.hpp"

#include <algorithm>

namespace sluarun::cli {
namespace {

namespace fs = std::filesystem;

struct Values {
    std::string cluster;
    std::string state_save_location = "/var/spool";
};

std::string with_cluster(std::string path, const Values& values) {
    if (const std::size_t place = path.find("%c"); place != std::string::npos)
        path.replace(place, 2, values.cluster);
    return path;
}

/// Removes the first line, without its comment, joined to the next if it ends in a backslash.
std::string take_entry(std::string_view& text) {
    std::string entry;
    do {
        if (!entry.empty())
            entry.pop_back();
        const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
        text.remove_prefix(line.size());
        text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1));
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

std::string in_lower_case(std::string text) {
    for (char& letter : text)
        letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    return text;
}

bool read_values(const fs::path& file, Values& values, int includes_left) {
    const auto content = read_file(file, 64 * mebibyte);
    if (!content)
        return false;
    for (std::string_view text = without_byte_order_mark(*content); !text.empty();) {
        const std::string entry = take_entry(text);
        for (std::string_view rest = entry; !rest.empty();) {
            const std::string key = in_lower_case(take_word(rest, "= \t"));
            const std::string value = take_word(rest, " \t");
            if (key == "statesavelocation")
                values.state_save_location = value;
            else if (key == "clustername")
                values.cluster = in_lower_case(value);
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
    return named && *named ? named : "/etc/slurm/slurm.conf";
}

fs::path state_save_location(const fs::path& slurm_conf) {
    constexpr int deepest_include = 4;
    Values values;
    if (!read_values(slurm_conf, values, deepest_include))
        return {};
    return with_cluster(values.state_save_location, values);
}

} // namespace sluarun::cli
