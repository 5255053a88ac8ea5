// sluarun decode.
#include "protocol/base/json.hpp"
#include "protocol/kinds/switch/start_response.hpp"
#include "runner/cli/arguments/commands.hpp"
#include "runner/cli/arguments/job_input.hpp"

namespace sluarun::cli {

Result<CommandResult> command::decode(const Arguments& arguments, const Console&) {
    auto text = arguments.subject == "-" ? read_input("-", max_message_bytes)
                                         : Result<std::string>(arguments.subject);
    if (!text)
        return text.error();
    // base64(1), mail and terminals all break long lines.
    std::erase_if(*text, [](unsigned char letter) { return std::isspace(letter) != 0; });
    const auto response = decode_start_response(*text);
    if (!response)
        return Error{"not a setup's response: " + response.error().message};

    CommandResult report{.json = {{"teardown_needed", response->teardown_needed},
                                  {"jobinfo", response->jobinfo.value_or(Value())}}};
    if (!arguments.json)
        write_output(to_json(report.json, JsonLayout::indented) + '\n');
    return report;
}

} // namespace sluarun::cli
