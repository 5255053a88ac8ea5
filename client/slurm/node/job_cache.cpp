#include "client/slurm/node/job_cache.hpp"

#include "protocol/base/text.hpp"
#include "protocol/posix/descriptor.hpp"
#include "protocol/posix/io.hpp"
#include "protocol/slurm/pack.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <fstream>

namespace sluarun::slurm {
namespace {

namespace fs = std::filesystem;
using Clock = fs::file_time_type::clock;

// A job's owner can give a step any tag, so this bounds how long an old one is of use.
constexpr std::chrono::minutes lifetime{5};

Result<JobRecord> read_copy(const fs::path& file) {
    const auto bytes = read_file(file, max_message_bytes);
    const auto fields = bytes ? unpack(*bytes) : bytes.error();
    return fields ? JobRecord::from_value(*fields) : fields.error();
}

} // namespace

std::string tag_of(const JobRecord& job) {
    const auto packed = pack(job.to_value());
    return formatted("{:016x}", std::hash<std::string>()(packed ? *packed : job.bytes()));
}

JobCache::JobCache(fs::path spool, std::string node)
    : spool_(std::move(spool)), prefix_("sluarun." + std::move(node)) {}

fs::path JobCache::file_of(std::uint32_t job_id) const {
    return spool_ / formatted("{}.{}", prefix_, job_id);
}

Result<JobRecord> JobCache::get(std::uint32_t job_id, std::string_view tag,
                                const std::function<Result<JobRecord>()>& fetch) const {
    const auto asked = Clock::now();
    const fs::path file = file_of(job_id);
    const Descriptor turn(::open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600));
    if (!turn)
        return fetch();
    while (::flock(turn.get(), LOCK_EX) != 0 && errno == EINTR) {
    }
    std::error_code ignored;
    const auto made = fs::last_write_time(file, ignored);
    if (auto copy = read_copy(file);
        copy && made <= Clock::now() &&
        (made > asked || (made > asked - lifetime && tag == tag_of(*copy))))
        return copy;
    auto job = fetch();
    // A copy that a full disk has cut short does not unpack, and is fetched again. One that the
    // job's epilog has removed meanwhile stays removed.
    if (const auto packed = job ? pack(job->to_value()) : job.error())
        std::ofstream(formatted("/proc/self/fd/{}", turn.get()), std::ios::binary) << *packed;
    return job;
}

void JobCache::remove(std::uint32_t job_id) const {
    ::unlink(file_of(job_id).c_str());
    remove_old();
}

void JobCache::remove_old() const {
    remove_older_than(Clock::now() - lifetime);
}

void JobCache::remove_all() const {
    remove_older_than(fs::file_time_type::max());
}

void JobCache::remove_older_than(fs::file_time_type time) const {
    std::error_code ignored;
    for (fs::directory_iterator entry(spool_, ignored), end; entry != end; entry.increment(ignored))
        if (entry->path().stem() == prefix_ && entry->last_write_time(ignored) < time)
            ::unlink(entry->path().c_str());
}

} // namespace sluarun::slurm
