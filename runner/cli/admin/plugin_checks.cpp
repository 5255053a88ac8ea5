#include "runner/cli/admin/plugin_checks.hpp"

#include "protocol/base/text.hpp"
#include "protocol/posix/io.hpp"
#include "protocol/slurm/plugin_mark.hpp"

#include <glob.h>

#include <cstdio>
#include <sstream>

namespace sluarun::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* prep_name = "prep_sluarun.so";
constexpr const char* spank_name = "spank_sluarun.so";
constexpr std::size_t release_length = sizeof "22.05" - 1;

std::vector<fs::path> matching(const fs::path& pattern) {
    glob_t found{};
    ::glob(pattern.c_str(), 0, nullptr, &found);
    std::vector<fs::path> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
    ::globfree(&found);
    return paths;
}

/// Where Slurm's builds keep its own, which is the default of PluginDir.
fs::path slurms_own_folder() {
    for (const char* pattern : {"/usr/lib/*/slurm-wlm", "/usr/lib/*/slurm", "/usr/lib64/slurm",
                                "/usr/lib/slurm", "/usr/local/lib/slurm"})
        if (const auto found = matching(pattern); !found.empty())
            return found.front();
    return "SLURMS_OWN_FOLDER";
}

fs::path our_folder() {
    std::error_code ignored;
    const fs::path prefix = fs::read_symlink("/proc/self/exe", ignored).parent_path().parent_path();
    const fs::path installed = prefix / SLUARUN_PLUGIN_FOLDER;
    return is_absent(prefix / "lib" / prep_name) ? installed : prefix / "lib";
}

/// Empty if none of Slurm's programs is found.
std::string slurm_release() {
    const char* command =
        "{ scontrol -V || sinfo -V || PATH=$PATH:/usr/sbin slurmd -V; } 2>/dev/null";
    FILE* pipe = ::popen(command, "re"); // NOLINT(bugprone-command-processor): it is a constant.
    if (!pipe)
        return {};
    const std::string line = read_all(::fileno(pipe), kibibyte).value_or("");
    ::pclose(pipe);
    const std::size_t start = line.find_first_of("0123456789");
    return start == std::string::npos ? "" : line.substr(start, release_length);
}

/// Empty for a file that does not say.
Result<std::string> release_of(const fs::path& plugin) {
    return read_file(plugin, 1024 * mebibyte).transform([](const std::string& bytes) {
        const std::size_t mark = bytes.find(plugin_mark);
        return mark == std::string::npos ? ""
                                         : bytes.substr(mark + plugin_mark.size(), release_length);
    });
}

} // namespace

PluginChecks::PluginChecks(const SlurmConf& slurm)
    : slurm_(slurm),
      stack_file_(slurm.path.parent_path() / slurm.value("plugstackconfig", "plugstack.conf")) {
    const std::string folders = slurm.value("plugindir", slurms_own_folder().native());
    folders_.assign_range(split(folders, ':'));
    constexpr int deepest_include = 4;
    read_stack(stack_file_, deepest_include);
}

/// Empty unless it is there.
fs::path PluginChecks::find_plugin(const fs::path& name) const {
    for (const fs::path& folder : folders_)
        if (std::error_code unreachable; fs::exists(folder / name, unreachable))
            return folder / name;
    return {};
}

void PluginChecks::read_stack(const fs::path& file, int includes_left) {
    const std::string content = read_file(file, mebibyte).value_or("");
    for (std::string_view text = without_byte_order_mark(content); !text.empty();) {
        std::string_view line = take_file_line(text);
        std::string verb;
        std::string path;
        std::istringstream(std::string(take_until(line, '#'))) >> verb >> path;
        if (verb == "include" && includes_left > 0)
            for (const fs::path& included : matching(file.parent_path() / path))
                read_stack(included, includes_left - 1);
        else if (fs::path(path).filename() == spank_name)
            stack_line_ = {verb == "required", path};
    }
}

Checkup PluginChecks::plugin_dir() const {
    const std::string given = slurm_.value("plugindir");
    const fs::path plugin = find_plugin(prep_name);
    if (plugin.empty())
        return Checkup::problem(
            given.empty() ? formatted("PluginDir is not set, so Slurm does not find {}", prep_name)
                          : formatted("no folder of PluginDir has {}", prep_name),
            formatted("{}set PluginDir={}:{} in slurm.conf",
                      is_absent(our_folder() / prep_name)
                          ? "install the package sluarun-slurm, and "
                          : "",
                      given.empty() ? slurms_own_folder().native() : given, our_folder().native()));
    if (!given.empty() && find_plugin("prep_script.so").empty())
        return Checkup::problem(
            "no folder of PluginDir has Slurm's own plugins",
            formatted("set PluginDir={}:{} in slurm.conf", slurms_own_folder().native(), given));
    return Checkup::ok(plugin);
}

Checkup PluginChecks::prep_plugins() const {
    const std::string given = slurm_.value("prepplugins", "script");
    const auto has = [&](const std::string& name) {
        return std::ranges::any_of(split(given, ','), [&](std::string_view one) {
            return one == name || one == "prep/" + name;
        });
    };
    if (!has("sluarun"))
        return Checkup::problem("PrEpPlugins lacks sluarun, so no job gets a setup",
                                formatted("set PrEpPlugins={},sluarun in slurm.conf", given));
    for (const char* key : {"prolog", "epilog", "prologslurmctld", "epilogslurmctld"})
        if (!has("script") && !slurm_.value(key).empty())
            return Checkup::problem(
                formatted("PrEpPlugins lacks script, so {} is never run", slurm_.value(key)),
                formatted("set PrEpPlugins=script,{} in slurm.conf", given));
    return Checkup::ok(given);
}

Checkup PluginChecks::release() const {
    std::vector<fs::path> plugins{find_plugin(prep_name),
                                  stack_line_ ? find_plugin(stack_line_->plugin) : ""};
    std::erase(plugins, "");
    if (plugins.empty())
        return Checkup::skipped("there is no plugin");
    const std::string running = slurm_release();
    if (running.empty())
        return Checkup::skipped("none of scontrol, sinfo and slurmd is on the PATH");
    for (const fs::path& plugin : plugins) {
        const auto built_for = release_of(plugin);
        if (!built_for)
            return Checkup::problem(built_for.error().message, "give it mode 644");
        if (*built_for != running)
            return Checkup::problem(
                built_for->empty()
                    ? formatted("{} is no plugin of this release of sluarun", plugin.native())
                    : formatted("{} was built for Slurm {}, but this is {}", plugin.native(),
                                *built_for, running),
                formatted("install the sluarun-slurm package that was built for Slurm {}",
                          running));
    }
    return Checkup::ok("built for Slurm " + running);
}

Checkup PluginChecks::plugstack(std::optional<bool> has_step_function) const {
    const fs::path prep = find_plugin(prep_name);
    const std::string line =
        formatted("'required {}'",
                  ((prep.empty() ? our_folder() : prep.parent_path()) / spank_name).native());
    if (stack_line_ && find_plugin(stack_line_->plugin).empty())
        return Checkup::problem(formatted("{} names {}, which is not there", stack_file_.native(),
                                          stack_line_->plugin.native()),
                                "change that line to " + line);
    if (!has_step_function)
        return Checkup::skipped("the script does not load");
    if (!*has_step_function)
        return stack_line_ ? Checkup::ok("it is there, though the script has no step function")
                           : Checkup::skipped("the script has no step function");
    if (!stack_line_)
        return Checkup::problem("the script has step functions, but no plugstack line loads " +
                                    std::string(spank_name),
                                formatted("add {} to {}", line, stack_file_.native()));
    if (!stack_line_->is_required)
        return Checkup::problem(
            "the plugin is optional, so a step would run although its functions had failed",
            "change that line to " + line);
    return Checkup::ok(stack_line_->plugin);
}

} // namespace sluarun::cli
