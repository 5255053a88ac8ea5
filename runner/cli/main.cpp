#include "protocol/json.hpp"
#include "protocol/text.hpp"
#include "runner/cli/command_line/grammar.hpp"
#include "runner/cli/commands/commands.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

namespace sluarun::cli {
namespace {

/// Otherwise the socket to the supervisor could become standard output.
void fill_standard_descriptors() {
    int descriptor = 0;
    while ((descriptor = ::open("/dev/null", O_RDWR)) >= 0 && descriptor <= STDERR_FILENO) {
    }
    ::close(descriptor);
}

Report give_up(const Error& error) {
    complain(error.message);
    return {ExitStatus::not_carried_out, {{"error", error.message}}};
}

ExitStatus finish(const Report& report, bool as_json) {
    if (as_json)
        write_output(to_json(report.json) + '\n');
    if (const auto written = output_written(); !written)
        return give_up(written.error()).status;
    return report.status;
}

ExitStatus obey(const std::vector<std::string>& words) {
    const auto arguments = parse_arguments(words);
    if (!arguments)
        return finish(give_up(arguments.error()), std::ranges::contains(words, "--json"));
    if (!arguments->command) {
        write_output(arguments->help);
        return finish({}, false);
    }
    const Console console(arguments->json);
    const auto report = arguments->command->carry_out(*arguments, console);
    if (!report)
        return finish(give_up(report.error()), arguments->json);
    return finish(*report, arguments->json);
}

} // namespace
} // namespace sluarun::cli

int main(int argc, char** argv) {
    using namespace sluarun::cli;
    fill_standard_descriptors();
    try {
        return static_cast<int>(obey({argv + std::min(argc, 1), argv + argc}));
    } catch (const std::exception& error) {
        complain(error.what());
        return static_cast<int>(ExitStatus::not_carried_out);
    }
}
