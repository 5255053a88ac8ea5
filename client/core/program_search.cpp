#include "client/core/program_search.hpp"

#include "protocol/base/text.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sys/stat.h>
#include <unistd.h>

#include <vector>

namespace sluarun {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view program_name = "sluarun-supervisor";

/// The library, plugin or program that this code was linked into.
fs::path own_file() {
    Dl_info symbol{};
    link_map* object = nullptr;
    ::dladdr1(program_name.data(), &symbol, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP);
    const bool is_library = object && object->l_name[0] != '\0';
    std::error_code ignored;
    return fs::weakly_canonical(is_library ? object->l_name : "/proc/self/exe", ignored);
}

std::optional<uid_t> owner_of(const fs::path& path) {
    struct stat status{};
    return ::stat(path.c_str(), &status) == 0 ? std::optional(status.st_uid) : std::nullopt;
}

} // namespace

Result<fs::path> find_supervisor(const fs::path& folder) {
    if (!folder.empty())
        return folder / program_name;

    // Loaded from lib/, lib/<triplet>/ or lib/<triplet>/<plugins>/, or linked into bin/.
    static const fs::path origin = own_file();
    std::vector<fs::path> folders{origin.parent_path()};
    for (fs::path above = origin.parent_path(); folders.size() < 4;)
        folders.push_back((above = above.parent_path()) / "bin");
    folders.emplace_back(SLUARUN_INSTALLED_PROGRAMS);

    // A folder above may be /tmp, where anyone could have put a program of that name.
    for (const fs::path& candidate : folders)
        if (const auto owner = owner_of(candidate / program_name);
            owner && (owner == 0U || owner == ::geteuid() || owner == owner_of(origin)))
            return candidate / program_name;
    return Error{formatted("cannot find {} near {} or in {}", program_name,
                           printable(origin.native()), SLUARUN_INSTALLED_PROGRAMS)};
}

} // namespace sluarun
