#include "client/files.hpp"

#include "protocol/text.hpp"

#include <sys/stat.h>

#include <array>
#include <cstdio>
#include <memory>

namespace sluarun {

Result<std::string> read_file(const std::filesystem::path& path, std::size_t limit) {
    const auto failure = [&](const std::string& cause) {
        return Error{formatted("cannot read {}: {}", printable(path.string()), cause)};
    };
    const auto too_large = [&] {
        return failure(formatted("it is over the limit of {} MiB", limit / mebibyte));
    };

    const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "re"), std::fclose);
    struct stat status{};
    if (!file || ::fstat(::fileno(file.get()), &status) != 0)
        return failure(error_text(errno));
    if (std::cmp_greater(status.st_size, limit))
        return too_large();

    std::string content;
    content.reserve(static_cast<std::size_t>(status.st_size));
    std::array<char, 16 * kibibyte> chunk{};
    while (const std::size_t count = std::fread(chunk.data(), 1, chunk.size(), file.get())) {
        content.append(chunk.data(), count);
        if (content.size() > limit)
            return too_large();
    }
    if (std::ferror(file.get()))
        return failure(error_text(errno));
    return content;
}

Result<> load_settings_file(Settings& settings, const std::filesystem::path& path) {
    const auto text = read_file(path, mebibyte);
    if (!text)
        return text.error();
    std::error_code ignored;
    return apply_settings_file(settings, *text, std::filesystem::absolute(path, ignored));
}

} // namespace sluarun
