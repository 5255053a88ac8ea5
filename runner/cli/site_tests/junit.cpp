#include "runner/cli/site_tests/junit.hpp"

#include "protocol/base/text.hpp"
#include "protocol/base/utf8.hpp"

#include <algorithm>
#include <ranges>
#include <span>

namespace sluarun::cli {
namespace {

/// One line, fit for an attribute too.
std::string escaped(std::string_view text) {
    const std::string shown = printable(text);
    std::string xml;
    for (std::string_view rest = shown; !rest.empty();) {
        const Character character = first_character(rest);
        const char32_t code = character.code;
        if (code == '<' || code == '>' || code == '&' || code == '"')
            xml += formatted("&#{};", static_cast<int>(code));
        else // XML has no way to write these two.
            xml += code == 0xFFFE || code == 0xFFFF ? "?" : rest.substr(0, character.length);
        rest.remove_prefix(character.length);
    }
    return xml;
}

std::string case_element(const TestResult& result) {
    std::string xml =
        formatted(R"(    <testcase classname="{}" name="{}" time="{:.3f}")", escaped(result.file),
                  escaped(result.name), to_seconds(result.elapsed));
    if (result.passed())
        return xml + "/>\n";
    if (!result.error.empty())
        return xml + formatted("><error message=\"{}\"/></testcase>\n", escaped(result.error));
    xml += formatted("><failure message=\"{} is not as expected\">\n",
                     escaped(result.differences.front().subject));
    for (const auto& [subject, lines] : result.differences) {
        xml += subject + ":\n";
        for (std::string_view rest = lines; !rest.empty();)
            xml += formatted("  {}\n", escaped(take_until(rest, '\n')));
    }
    return xml + "</failure></testcase>\n";
}

std::string suite_element(std::span<const TestResult> results) {
    const auto differs = [](const TestResult& result) { return !result.differences.empty(); };
    const auto broke = [](const TestResult& result) { return !result.error.empty(); };
    std::string xml =
        formatted("  <testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"{}\">\n",
                  escaped(results.front().file), results.size(),
                  std::ranges::count_if(results, differs), std::ranges::count_if(results, broke));
    for (const TestResult& result : results)
        xml += case_element(result);
    return xml + "  </testsuite>\n";
}

} // namespace

std::string junit_report(const std::vector<TestResult>& results) {
    std::string xml = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n";
    const auto same_file = [](const auto& one, const auto& next) { return one.file == next.file; };
    for (const auto suite : results | std::views::chunk_by(same_file))
        xml += suite_element(suite);
    return xml + "</testsuites>\n";
}

} // namespace sluarun::cli
