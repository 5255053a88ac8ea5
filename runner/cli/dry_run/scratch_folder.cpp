#include "runner/cli/dry_run/scratch_folder.hpp"

#include "protocol/base/text.hpp"

#include <cstdlib>

namespace sluarun::cli {

namespace fs = std::filesystem;

Result<ScratchFolder> make_scratch_folder() {
    std::error_code error;
    const fs::path parent = fs::canonical(fs::temp_directory_path(error), error);
    if (error)
        return Error{"cannot find the folder for temporary files; is TMPDIR right?"};
    std::string name = parent / "sluarun.XXXXXX";
    if (!::mkdtemp(name.data()))
        return Error{
            formatted("cannot create a folder in {}: {}", parent.string(), error_text(errno))};
    return ScratchFolder(new fs::path(name), [](const fs::path* folder) {
        std::error_code ignored;
        fs::remove_all(*folder, ignored);
        delete folder;
    });
}

} // namespace sluarun::cli
