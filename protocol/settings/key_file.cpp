#include "protocol/settings/key_file.hpp"

#include "protocol/base/text.hpp"
#include "protocol/posix/io.hpp"

#include <sys/stat.h>
#include <unistd.h>

namespace sluarun {
namespace {

Result<std::string> read_secret(const std::filesystem::path& file, uid_t slurm_user) {
    const auto refusal = [&](std::string_view cause) {
        return Error{formatted("the key-file {} {}", printable(file.string()), cause)};
    };
    struct stat status{};
    if (::stat(file.c_str(), &status) != 0)
        return refusal(formatted("is needed for step functions: {}", error_text(errno)));
    if (!S_ISREG(status.st_mode))
        return refusal("is not a regular file");
    if ((status.st_mode & (S_IRWXG | S_IRWXO)) != 0)
        return refusal("is open to other users; give it mode 600");
    if (status.st_uid != 0 && status.st_uid != slurm_user && status.st_uid != ::geteuid())
        return refusal("belongs to neither root nor SlurmUser");
    auto secret = read_file(file, mebibyte);
    if (secret && secret->size() < least_key_bytes)
        return refusal(formatted("has {} bytes; it needs {} or more random ones", secret->size(),
                                 least_key_bytes));
    return secret;
}

} // namespace

Result<std::vector<std::string>> read_keys(const std::filesystem::path& file, uid_t slurm_user) {
    std::vector<std::string> secrets;
    for (const std::string_view ending : {"", ".new", ".old"}) {
        auto secret = read_secret(std::filesystem::path(file) += ending, slurm_user);
        // A slip with a spare key must cost no job that does not need it.
        if (secret)
            secrets.push_back(*std::move(secret));
        else if (ending.empty())
            return secret.error();
    }
    return secrets;
}

} // namespace sluarun
