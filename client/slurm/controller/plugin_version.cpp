#include "client/slurm/controller/plugin_version.hpp"

#include <dlfcn.h>
#include <link.h>

#include <string>
#include <vector>

namespace sluarun::slurm {
namespace {

std::vector<std::string> loaded_libraries() {
    std::vector<std::string> paths;
    const auto add = [](dl_phdr_info* library, std::size_t, void* list) {
        static_cast<std::vector<std::string>*>(list)->emplace_back(library->dlpi_name);
        return 0;
    };
    ::dl_iterate_phdr(add, &paths);
    return paths;
}

} // namespace

// No function gives the micro release, but every daemon has by now checked it in an auth plugin.
std::uint32_t version_to_claim(std::uint32_t built_for) noexcept {
    constexpr int micro_bits = 8;
    for (const std::string& path : loaded_libraries()) {
        void* plugin =
            path.contains("/auth_") ? ::dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD) : nullptr;
        if (!plugin)
            continue;
        const auto* version = static_cast<const std::uint32_t*>(::dlsym(plugin, "plugin_version"));
        const std::uint32_t running = version ? *version : 0;
        ::dlclose(plugin);
        if (running >> micro_bits == built_for >> micro_bits)
            return running;
    }
    return built_for;
}

} // namespace sluarun::slurm
