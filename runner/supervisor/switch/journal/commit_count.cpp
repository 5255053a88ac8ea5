#include "runner/supervisor/switch/journal/commit_count.hpp"

#include "protocol/base/text.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>

namespace sluarun {
namespace {

constexpr std::size_t width = 20; // Fixed, so that each number covers the one before.

} // namespace

Result<CommitCount> CommitCount::open(const std::filesystem::path& journal) {
    CommitCount count;
    count.path_ = beside(journal);
    count.file_ = Descriptor(::open(count.path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
    if (!count.file_)
        return system_error("open " + count.path_.string());
    return count;
}

std::optional<std::int64_t> CommitCount::read() const {
    std::array<char, width> text{};
    const ssize_t size = std::max<ssize_t>(::pread(file_.get(), text.data(), text.size(), 0), 0);
    return parse_number<std::int64_t>(trimmed({text.data(), static_cast<std::size_t>(size)}));
}

Result<> CommitCount::write_durably(std::int64_t count) const {
    Result<> written = write(count);
    if (written && (::fsync(file_.get()) != 0 || !sync_folder_of(path_)))
        return system_error("write " + path_.string());
    return written;
}

Result<> CommitCount::write(std::int64_t count) const {
    const std::string line = formatted("{:0{}}\n", count, width);
    if (::pwrite(file_.get(), line.data(), line.size(), 0) != std::ssize(line))
        return system_error("write " + path_.string());
    return {};
}

} // namespace sluarun
