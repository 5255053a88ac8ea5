#include "protocol/settings/settings_file.hpp"

#include "protocol/base/text.hpp"
#include "protocol/posix/io.hpp"

#include <algorithm>

namespace sluarun {
namespace {

namespace fs = std::filesystem;

std::string_view without_comment(std::string_view text) {
    for (std::size_t index = 1; index < text.size(); ++index)
        if (text[index] == '#' && (text[index - 1] == ' ' || text[index - 1] == '\t'))
            return text.substr(0, index);
    return text;
}

/// From all that follows a line's '='.
Result<std::string_view> value_in(std::string_view text) {
    const std::string_view quoted = trimmed(text);
    if (!quoted.starts_with('"') && !quoted.starts_with('\''))
        return trimmed(without_comment(text));
    const std::size_t close = quoted.find(quoted.front(), 1);
    if (close == std::string_view::npos)
        return Error{formatted("the quote in {} is not closed", in_quotes(quoted))};
    if (const auto rest = trimmed(without_comment(quoted.substr(close + 1))); !rest.empty())
        return Error{formatted("{} follows the closing quote", in_quotes(rest))};
    return quoted.substr(1, close - 1);
}

Result<> apply_line(Settings& settings, std::string_view line, const fs::path& folder,
                    std::vector<std::string_view>& seen) {
    const std::size_t equals = without_comment(line).find('=');
    if (equals == std::string_view::npos)
        return Error{formatted("expected 'name = value', found {}", in_quotes(line))};
    const std::string_view name = trimmed(line.substr(0, equals));
    if (std::ranges::contains(seen, name))
        return Error{formatted("{} is set twice", name)};
    const Setting* known = find_setting(name);
    if (known)
        seen.push_back(name);

    const auto value = value_in(line.substr(equals + 1));
    if (!value)
        return value.error();
    if (known && known->is_path() && !value->empty())
        return apply_setting(settings, name, (folder / *value).string());
    return apply_setting(settings, name, *value);
}

} // namespace

std::vector<fs::path> site_folders(const fs::path& slurm_conf_folder) {
    if (slurm_conf_folder.empty())
        return {"/etc/sluarun"};
    return {slurm_conf_folder, "/etc/sluarun"};
}

fs::path find_site_file(const std::vector<fs::path>& folders, const char* name) {
    for (const fs::path& folder : folders)
        if (std::error_code unreachable; fs::exists(fs::symlink_status(folder / name, unreachable)))
            return folder / name;
    return {};
}

Result<> load_settings_file(Settings& settings, const fs::path& path) {
    const auto text = read_file(path, mebibyte);
    if (!text)
        return text.error();
    std::error_code ignored;
    return apply_settings_file(settings, *text, fs::absolute(path, ignored));
}

Result<> apply_settings_file(Settings& settings, std::string_view text, const fs::path& path) {
    const fs::path folder = path.parent_path();
    settings.script = folder / "switch.lua";
    settings.key_file = folder / "sluarun.key";
    settings.file = path;
    settings.file_text = text;

    Result<> result;
    std::vector<std::string_view> seen;
    text = without_byte_order_mark(text);
    for (int number = 1; !text.empty(); ++number) {
        const std::string_view line = trimmed(take_file_line(text));
        if (line.empty() || line.starts_with('#'))
            continue;
        if (const auto applied = apply_line(settings, line, folder, seen); result && !applied)
            result = Error{formatted("{}:{}: {}", path.string(), number, applied.error().message)};
    }
    return result;
}

SiteSettings find_settings(const std::vector<fs::path>& folders) {
    Settings settings;
    Result<> applied;
    if (const fs::path file = find_site_file(folders, settings_file_name); !file.empty()) {
        applied = load_settings_file(settings, settings.file = file);
    } else {
        const fs::path script = find_site_file(folders, "switch.lua");
        const fs::path folder = script.empty() ? folders.front() : script.parent_path();
        applied = apply_settings_file(settings, "", folder / settings_file_name);
    }
    return {std::move(settings), applied ? std::nullopt : std::optional(applied.error())};
}

Settings for_controller(Settings settings, const fs::path& state_save_location) {
    if (settings.socket.empty() && settings.state_dir.empty())
        settings.state_dir = state_save_location / "sluarun";
    return settings;
}

} // namespace sluarun
