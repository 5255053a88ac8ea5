// sluarun test.
#include "client/core/threads.hpp"
#include "protocol/base/json.hpp"
#include "protocol/base/mapped.hpp"
#include "protocol/base/text.hpp"
#include "protocol/base/value_access.hpp"
#include "runner/cli/arguments/commands.hpp"
#include "runner/cli/dry_run/scratch_folder.hpp"
#include "runner/cli/output/interruption.hpp"
#include "runner/cli/output/wording.hpp"
#include "runner/cli/report/report_json.hpp"
#include "runner/cli/site_tests/junit.hpp"
#include "runner/cli/site_tests/test_file.hpp"

#include <boost/algorithm/string/replace.hpp>

#include <fstream>
#include <future>
#include <thread>

namespace sluarun::cli {
namespace {

Result<Value> run_dry(Arguments arguments) {
    if (interruption() != Interruption::none)
        return Error{"interrupted"};
    const auto scratch = make_scratch_folder();
    if (!scratch)
        return scratch.error();
    for (auto& [name, value] : arguments.environment)
        if (value)
            boost::replace_all(*value, "${SCRATCH}", (*scratch)->string());

    const bool is_call = !arguments.subject.empty();
    arguments.strict = false; // The case may expect warnings.
    auto report = (is_call ? command::call : command::run)(arguments, Console(true));
    if (!report)
        return report.error();
    if (interruption() != Interruption::none)
        return Error{"interrupted"};
    if (is_call)
        put(report->json, "job", job_verdict(report->status != ExitStatus::success));
    return Value(std::move(report->json));
}

Value with_names_of_job(const Value& expected, const Value& report) {
    std::string json = to_json(expected);
    if (!json.contains("${"))
        return expected;
    boost::replace_all(json, "${SLUID}", text_of(report.at("sluid")));
    boost::replace_all(json, "${JOB_ID}", text_of(report.at("job_id")));
    return parse_json(json).value_or(expected);
}

TestResult run_case(const TestCase& test) {
    const auto began = std::chrono::steady_clock::now();
    const auto report = run_dry(test.arguments);
    TestResult result{test.file, test.name};
    if (report)
        result.differences =
            differences(with_names_of_job(test.expected, *report), *report, test.arguments.strict);
    else
        result.error = report.error().message;
    result.elapsed = std::chrono::steady_clock::now() - began;
    return result;
}

void show(const Console& console, const TestResult& result) {
    constexpr std::size_t most_lines = 30;
    console.item(result.passed() ? "ok" : "FAILED", printable(result.name),
                 result.passed() ? Tone::good : Tone::bad);
    if (!result.error.empty())
        console.item("  error", result.error, Tone::notice);
    for (const auto& [subject, lines] : result.differences) {
        console.line(formatted("    {}:", subject));
        std::string_view rest = lines;
        for (std::size_t count = 0; count < most_lines && !rest.empty(); ++count) {
            const std::string_view line = take_until(rest, '\n');
            console.item(formatted("{:>8}", line.front()), line.substr(2),
                         line.front() == '-' ? Tone::good : Tone::bad);
        }
        if (!rest.empty())
            console.item("", "... (--json has the rest)");
    }
}

/// Shows the results in the order of the cases, each as soon as those before it are in.
std::vector<TestResult> run_cases(const std::vector<TestCase>& cases, std::size_t at_once,
                                  const Console& console) {
    std::vector<std::packaged_task<TestResult()>> tasks;
    std::vector<std::future<TestResult>> futures;
    futures.reserve(cases.size());
    for (const TestCase& test : cases)
        futures.push_back(tasks.emplace_back([&test] { return run_case(test); }).get_future());
    Threads threads("sluarun-test", static_cast<int>(std::min(at_once, cases.size())), complain);
    for (auto& task : tasks)
        threads.post([&task] { task(); });
    std::vector<TestResult> results;
    for (std::future<TestResult>& future : futures) {
        TestResult result = future.get();
        if (results.empty() || results.back().file != result.file)
            console.line(result.file, Tone::heading);
        show(console, results.emplace_back(std::move(result)));
    }
    return results;
}

Value result_json(const TestResult& result) {
    List differences;
    for (const auto& [subject, lines] : result.differences)
        differences.emplace_back(Dictionary{{"subject", subject}, {"lines", lines}});
    return Dictionary{{"file", result.file},
                      {"name", result.name},
                      {"passed", result.passed()},
                      {"seconds", to_seconds(result.elapsed)},
                      {"error", text_or_null(result.error)},
                      {"differences", std::move(differences)}};
}

} // namespace

Result<CommandResult> command::test(const Arguments& arguments, const Console& console) {
    Arguments common = arguments;
    const std::vector<std::string> files = std::exchange(common.test_files, {});
    std::vector<TestCase> cases;
    for (const std::string& file : files) {
        std::error_code ignored;
        const std::filesystem::path path = file;
        auto read = read_test_file(is_directory(path, ignored) ? path / "test.yaml" : path, common);
        if (!read)
            return read.error();
        std::ranges::move(*read, std::back_inserter(cases));
    }

    catch_interruptions();
    const std::uint32_t at_once = arguments.parallel.value_or(std::thread::hardware_concurrency());
    const std::vector<TestResult> results = run_cases(cases, std::max(at_once, 1U), console);
    const std::size_t passed = std::ranges::count_if(results, &TestResult::passed);
    const std::size_t failed = results.size() - passed;
    console.line(failed == 0 ? counted(passed, "case") + " passed."
                             : formatted("{} of {} failed (- expected, + happened).", failed,
                                         counted(results.size(), "case")),
                 failed == 0 ? Tone::good : Tone::bad);

    const std::string& junit = arguments.junit_file;
    if (!junit.empty() && !(std::ofstream(junit) << junit_report(results) << std::flush))
        return Error{formatted("cannot write {}: {}", junit, error_text(errno))};
    return CommandResult{
        success_if(failed == 0),
        {{"passed", passed}, {"failed", failed}, {"cases", mapped(results, result_json)}}};
}

} // namespace sluarun::cli
