#include "runner/system/io.hpp"

#include "protocol/limits.hpp"
#include "protocol/text.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>

namespace sluarun {

Error system_error(std::string_view action) {
    const std::string cause = error_text(errno);
    return {formatted("cannot {}: {}", printable(action), cause)};
}

std::optional<std::string> read_all(int descriptor, std::size_t limit) {
    std::string content;
    std::array<char, 4 * kibibyte> chunk;
    while (content.size() <= limit) {
        const ssize_t count = TEMP_FAILURE_RETRY(::read(descriptor, chunk.data(), chunk.size()));
        if (count < 0)
            return std::nullopt;
        if (count == 0)
            break;
        content.append(chunk.data(), static_cast<std::size_t>(count));
    }
    return content;
}

bool write_all(int descriptor, std::string_view bytes) {
    while (!bytes.empty()) {
        const ssize_t count = TEMP_FAILURE_RETRY(::write(descriptor, bytes.data(), bytes.size()));
        if (count < 0)
            return false;
        bytes.remove_prefix(static_cast<std::size_t>(count));
    }
    return true;
}

bool sync_folder_of(const std::filesystem::path& file) {
    const Descriptor folder(::open(file.parent_path().c_str(), O_RDONLY | O_CLOEXEC));
    return ::fsync(folder.get()) == 0;
}

Result<> replace_file(const std::filesystem::path& path, std::string_view content) {
    std::string draft = path.string() + ".XXXXXX";
    const Descriptor file(::mkostemp(draft.data(), O_CLOEXEC));
    if (file && write_all(file.get(), content) && ::fsync(file.get()) == 0 &&
        ::rename(draft.c_str(), path.c_str()) == 0 && sync_folder_of(path))
        return {};
    const Error error = system_error("write " + path.string());
    if (file)
        ::unlink(draft.c_str());
    return error;
}

} // namespace sluarun
