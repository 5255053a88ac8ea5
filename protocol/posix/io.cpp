#include "protocol/posix/io.hpp"

#include "protocol/base/text.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <sys/stat.h>

namespace sluarun {
namespace {

/// `descriptor` is negative if the file could not be opened.
Result<std::string> read_whole(int descriptor, const std::string& name, std::size_t limit) {
    struct stat status{};
    if (descriptor < 0 || ::fstat(descriptor, &status) != 0)
        return system_error("read " + name);
    const bool is_too_large = std::cmp_greater(status.st_size, limit);
    auto content = is_too_large ? "" : read_all(descriptor, limit);
    if (!content)
        return system_error("read " + name);
    if (is_too_large || content->size() > limit)
        return Error{formatted("cannot read {}: it is over the limit of {} MiB", printable(name),
                               limit / mebibyte)};
    return std::move(*content);
}

} // namespace

Error system_error(std::string_view action) {
    const std::string cause = error_text(errno);
    return {formatted("cannot {}: {}", printable(action), cause)};
}

std::optional<std::string> read_all(int descriptor, std::size_t limit) {
    std::string content;
    if (struct stat status{}; ::fstat(descriptor, &status) == 0)
        content.reserve(std::min<std::size_t>(status.st_size, limit));
    std::array<char, 16 * kibibyte> chunk;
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

Result<std::string> read_file(const std::filesystem::path& path, std::size_t limit) {
    const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    return read_whole(file.get(), path.native(), limit);
}

Result<std::string> read_standard_input(std::size_t limit) {
    return read_whole(STDIN_FILENO, "standard input", limit);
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

bool is_absent(const std::filesystem::path& path) {
    return ::access(path.c_str(), F_OK) != 0 && (errno == ENOENT || errno == ENOTDIR);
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

std::vector<Descriptor> occupy_standard_descriptors() {
    std::vector<Descriptor> fillers;
    for (Descriptor filler; (filler = Descriptor(::open("/dev/null", O_RDWR | O_CLOEXEC))) &&
                            filler.get() <= STDERR_FILENO;)
        fillers.push_back(std::move(filler));
    return fillers;
}

void fill_standard_descriptors() {
    for (Descriptor& filler : occupy_standard_descriptors())
        ::fcntl(filler.release(), F_SETFD, 0);
}

Descriptor take_standard(int descriptor) {
    Descriptor taken(::fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
    ::close(descriptor);
    fill_standard_descriptors();
    return taken;
}

std::string host_name() {
    std::array<char, HOST_NAME_MAX + 1> name{};
    ::gethostname(name.data(), name.size() - 1);
    return name.data();
}

} // namespace sluarun
