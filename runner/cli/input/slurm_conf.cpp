#include "runner/cli/input/slurm_conf.hpp"

#include "protocol/base/text.hpp"
#include "protocol/posix/io.hpp"

#include <boost/algorithm/string/replace.hpp>

#include <algorithm>

namespace sluarun::cli {
namespace {

namespace fs = std::filesystem;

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

} // namespace

fs::path slurm_conf_path() {
    const fs::path usual = "/etc/slurm/slurm.conf";
    const fs::path configless = "/run/slurm/conf/slurm.conf";
    const char* named = std::getenv("SLURM_CONF");
    std::error_code ignored;
    if (named && *named)
        return fs::absolute(named, ignored);
    return is_absent(usual) && !is_absent(configless) ? configless : usual;
}

Result<SlurmConf> SlurmConf::read(const fs::path& file) {
    constexpr int deepest_include = 4;
    SlurmConf conf;
    conf.path = file;
    if (const auto added = conf.add(file, deepest_include); !added)
        return added.error();
    return conf;
}

Result<> SlurmConf::add(const fs::path& file, int includes_left) {
    const auto content = read_file(file, 64 * mebibyte);
    if (!content)
        return content.error();
    for (std::string_view text = without_byte_order_mark(*content); !text.empty();) {
        const std::string entry = take_entry(text);
        for (std::string_view rest = entry; !rest.empty();) {
            const std::string key = lowered(take_word(rest, "= \t"));
            const std::string& value = values_[key].emplace_back(take_word(rest, " \t"));
            if (key == "include" && includes_left > 0)
                std::ignore = add(file.parent_path() / with_cluster(value), includes_left - 1);
        }
    }
    return {};
}

std::string SlurmConf::with_cluster(const std::string& text) const {
    return boost::replace_first_copy(text, "%c", lowered(value("clustername")));
}

std::string SlurmConf::value(const std::string& key, std::string_view otherwise) const {
    const auto found = values_.find(key);
    return found == values_.end() ? std::string(otherwise) : found->second.back();
}

std::vector<std::string> SlurmConf::values(const std::string& key) const {
    const auto found = values_.find(key);
    return found == values_.end() ? std::vector<std::string>() : found->second;
}

fs::path SlurmConf::state_save_location() const {
    return with_cluster(value("statesavelocation", "/var/spool"));
}

} // namespace sluarun::cli
