#include "runner/cli/service/slurm_conf.hpp"

#include "client/files.hpp"
#include "protocol/text.hpp"
#include "runner/cli/terminal/console.hpp"

#include <strings.h>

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

bool read_values(const fs::path& file, Values& values, int includes_left) {
    const auto content = read_file(file, 64 * mebibyte);
    if (!content)
        return false;
    for (std::string_view rest = without_byte_order_mark(*content); !rest.empty();) {
        std::string_view line = take_line(rest);
        line = trimmed(line.substr(0, line.find('#')));
        const std::string key(line.substr(0, line.find_first_of("= \t")));
        std::string value(
            line.substr(std::min(line.find_first_not_of("= \t", key.size()), line.size())));
        std::erase(value, '"');

        const auto is = [&](const char* name) { return ::strcasecmp(key.c_str(), name) == 0; };
        if (is("StateSaveLocation")) {
            values.state_save_location = value;
        } else if (is("ClusterName")) {
            values.cluster = value;
            for (char& letter : values.cluster)
                letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
        } else if (is("Include") && includes_left > 0) {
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
