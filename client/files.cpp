#include "client/files.hpp"

#include "protocol/text.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <cstdio>
#include <memory>

namespace sluarun {
namespace {

/// `file` is null if it could not be opened.
Result<std::string> read_stream(FILE* file, std::string_view name, std::size_t limit) {
    const auto failure = [&](const std::string& cause) {
        return Error{formatted("cannot read {}: {}", printable(name), cause)};
    };
    const auto too_large = [&] {
        return failure(formatted("it is over the limit of {} MiB", limit / mebibyte));
    };

    struct stat status{};
    if (!file || ::fstat(::fileno(file), &status) != 0)
        return failure(error_text(errno));
    if (std::cmp_greater(status.st_size, limit))
        return too_large();

    std::string content;
    content.reserve(static_cast<std::size_t>(status.st_size));
    std::array<char, 16 * kibibyte> chunk{};
    while (const std::size_t count = std::fread(chunk.data(), 1, chunk.size(), file)) {
        content.append(chunk.data(), count);
        if (content.size() > limit)
            return too_large();
    }
    if (std::ferror(file))
        return failure(error_text(errno));
    return content;
}

} // namespace

Result<std::string> read_file(const std::filesystem::path& path, std::size_t limit) {
    const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "re"), std::fclose);
    return read_stream(file.get(), path.native(), limit);
}

Result<std::string> read_standard_input(std::size_t limit) {
    return read_stream(stdin, "standard input", limit);
}

std::vector<Descriptor> occupy_standard_descriptors() {
    std::vector<Descriptor> fillers;
    for (Descriptor filler;
         (filler = Descriptor(::open("/dev/null", O_RDWR | O_CLOEXEC))) && filler.get() <= 2;)
        fillers.push_back(std::move(filler));
    return fillers;
}

Result<> load_settings_file(Settings& settings, const std::filesystem::path& path) {
    const auto text = read_file(path, mebibyte);
    if (!text)
        return text.error();
    std::error_code ignored;
    return apply_settings_file(settings, *text, std::filesystem::absolute(path, ignored));
}

} // namespace sluarun
