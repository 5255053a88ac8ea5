#include "client/slurm/job_cache.hpp"

#include "client/files.hpp"
#include "protocol/descriptor.hpp"
#include "protocol/pack.hpp"
#include "protocol/text.hpp"

#include <fcntl.h>
#include <glob.h>
#include <sys/file.h>
#include <unistd.h>

#include <fstream>

namespace sluarun::slurm {
namespace {

std::string cache_path(std::string_view spool_pattern, std::string_view node, std::string_view host,
                       std::string_view job) {
    std::string spool(spool_pattern);
    for (const auto& [mark, name] : {std::pair("%n", node), std::pair("%h", host)})
        if (const std::size_t place = spool.find(mark); place != std::string::npos)
            spool.replace(place, 2, name);
    return formatted("{}/sluarun.{}.{}", spool, node, job);
}

Result<JobRecord> read_copy(const std::filesystem::path& file) {
    const auto bytes = read_file(file, max_message_bytes);
    const auto fields = bytes ? unpack(*bytes) : bytes.error();
    return fields ? JobRecord::from_value(*fields) : fields.error();
}

} // namespace

JobCache::JobCache(std::string_view spool_pattern, std::string_view node, std::string_view host,
                   std::uint32_t job_id)
    : file_(cache_path(spool_pattern, node, host, std::to_string(job_id))) {}

Result<JobRecord> JobCache::get(std::int64_t least_restart_count,
                                const std::function<Result<JobRecord>()>& fetch) const {
    const Descriptor turn(::open(file_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600));
    if (!turn)
        return fetch();
    while (::flock(turn.get(), LOCK_EX) != 0 && errno == EINTR) {
    }
    if (auto copy = read_copy(file_); copy && copy->integer("restart_cnt") >= least_restart_count)
        return copy;
    auto job = fetch();
    // A copy that a full disk has cut short does not unpack, and is fetched again.
    if (const auto packed = job ? pack(job->to_value()) : job.error())
        std::ofstream(file_, std::ios::binary) << *packed;
    return job;
}

void JobCache::remove() const {
    ::unlink(file_.c_str());
}

void JobCache::remove_all(std::string_view spool_pattern, std::string_view host) {
    glob_t found{};
    if (::glob(cache_path(spool_pattern, "*", host, "[0-9]*").c_str(), GLOB_NOSORT, nullptr,
               &found) == 0)
        for (std::size_t index = 0; index < found.gl_pathc; ++index)
            ::unlink(found.gl_pathv[index]);
    ::globfree(&found);
}

} // namespace sluarun::slurm
