#include "runner/cli/site_tests/test_file.hpp"

#include "protocol/base/json.hpp"
#include "protocol/base/text.hpp"
#include "runner/cli/input/yaml_file.hpp"
#include "runner/jobfile/job_file.hpp"

namespace sluarun::cli {
namespace {

namespace fs = std::filesystem;
using enum Shape;

// The file may have all but the first, and a case all but the last.
constexpr Key keys[] = {{"name", text, true},
                        {"script", text},
                        {"resources", text},
                        {"requests", texts},
                        {"job", mapping},
                        {"job-file", text},
                        {"mock", text_or_mapping},
                        {"settings", mapping},
                        {"environment", mapping},
                        {"bare", flag},
                        {"steps", count},
                        {"batch-step", flag},
                        {"call", text},
                        {"jobinfo", anything},
                        {"drill", flag},
                        {"leases", mapping},
                        {"expect", mapping},
                        {"cases", list, true}};
constexpr auto case_keys = std::span(keys).first(std::size(keys) - 1);
constexpr auto top_keys = std::span(keys).subspan(1);

constexpr Key expect_keys[] = {{"job", text},    {"nodes", text},   {"jobinfo", anything},
                               {"env", mapping}, {"calls", list},   {"commands", texts},
                               {"trace", texts}, {"output", texts}, {"warnings", texts}};

/// A case's keys over the file's. Their mocks are joined separately.
Value merged(const Value& file, const Value& own) {
    Dictionary whole = members(own);
    for (const auto& [name, fallback] : members(file)) {
        if (!has(own, name) && name != "cases") {
            put(whole, name, fallback);
        } else if (std::ranges::find(keys, name, &Key::name)->shape == mapping) {
            Dictionary both = members(fallback);
            for (const auto& [key, value] : members(own.at(name)))
                put(both, key, value);
            put(whole, name, std::move(both));
        }
    }
    return whole;
}

Result<std::optional<Mock>> mock_of(const Value& owner, const fs::path& folder) {
    const Value& given = owner.at("mock");
    if (given.is_null())
        return std::nullopt;
    auto mock = given.as<std::string>() ? read_mock_file(folder / text_of(given))
                                        : read_mock(given, folder);
    if (!mock)
        return within("mock", mock.error());
    return *std::move(mock);
}

Result<> read_job(const Value& test, Arguments& arguments) {
    JobRecord trial;
    for (const auto& [field, value] : members(test.at("job"))) {
        const auto& assignment = arguments.assignments.emplace_back(field + '=' + text_of(value));
        if (const auto assigned = jobfile::assign_field(trial, assignment); !assigned)
            return within("job", assigned.error());
    }
    return {};
}

Result<> read_settings(const Value& test, Arguments& arguments) {
    auto& flags = arguments.setting_flags;
    flags.emplace(flags.begin(), "retry-interval", "0.01");
    Settings trial;
    for (const auto& [name, value] : members(test.at("settings"))) {
        if (const auto applied = apply_setting(trial, name, text_of(value)); !applied)
            return within("settings", applied.error());
        flags.emplace_back(find_setting(name)->name, text_of(value));
    }
    return {};
}

Result<> read_environment(const Value& test, Arguments& arguments) {
    for (const auto& [name, value] : members(test.at("environment"))) {
        if (name.empty() || name.contains('=') || value.as<List>() || value.as<Dictionary>())
            return Error{
                formatted("environment: {} needs a plain name and value", in_quotes(name))};
        arguments.environment.emplace_back(name, value.is_null() ? std::nullopt
                                                                 : std::optional(text_of(value)));
    }
    return {};
}

Result<> read_course(const Value& test, Arguments& arguments) {
    if (const auto* steps = test.at("steps").as<std::int64_t>()) {
        if (*steps > max_steps)
            return Error{formatted("steps must be at most {}", max_steps)};
        arguments.steps = static_cast<std::uint32_t>(*steps);
    }
    arguments.subject = text_of(test.at("call"));
    if (!test.at("jobinfo").is_null() && arguments.subject.empty())
        return Error{"jobinfo is the input of a call; a setup's result belongs under expect"};
    arguments.jobinfo = to_json(test.at("jobinfo"));
    if (!test.at("leases").is_null() && arguments.subject.empty())
        return Error{"leases are the input of a call"};
    for (const auto& [pool, number] : members(test.at("leases")))
        arguments.leases.push_back(pool + '=' + text_of(number));
    arguments.bare = arguments.bare || test.at("bare") == true;
    arguments.batch_step = test.at("batch-step") == true;
    arguments.drill = test.at("drill") == true;
    return {};
}

Result<> check_expectations(const Value& test, Arguments&) {
    const Value& expected = test.at("expect");
    return expected.is_null() ? Result<>() : check_keys(expected, expect_keys, "expect");
}

Result<TestCase> read_case(const Value& file, const Value& own, Arguments arguments) {
    if (const auto checked = check_keys(own, case_keys, ""); !checked)
        return checked.error();
    const fs::path& folder = arguments.directory;
    auto mock = mock_of(own, folder);
    if (!mock)
        return mock.error();
    if (*mock) {
        (*mock)->append(arguments.mock.value_or(Mock()));
        arguments.mock = *std::move(mock);
    }

    const Value test = merged(file, own);
    const auto path = [&](std::string_view key) {
        return test.at(key).is_null() ? fs::path() : folder / text_of(test.at(key));
    };
    arguments.script = path("script");
    arguments.resources = path("resources");
    if (arguments.script.empty() && arguments.resources.empty())
        arguments.script = folder / "switch.lua";
    std::ranges::transform(elements(test.at("requests")), std::back_inserter(arguments.requests),
                           text_of);
    arguments.job_file = path("job-file");
    for (const auto read :
         {read_job, read_settings, read_environment, read_course, check_expectations})
        if (const auto done = read(test, arguments); !done)
            return done.error();
    return TestCase{.name = text_of(test.at("name")),
                    .arguments = std::move(arguments),
                    .expected = test.at("expect")};
}

} // namespace

Result<std::vector<TestCase>> read_test_file(const std::string& path, const Arguments& common) {
    const auto file = read_yaml_file(path);
    if (const auto checked = file ? check_keys(*file, top_keys, path) : file.error(); !checked)
        return checked.error();

    Arguments shared = common;
    shared.json = shared.trace = true;
    shared.directory = fs::absolute(path).parent_path();
    auto mock = mock_of(*file, shared.directory);
    if (!mock)
        return within(path, mock.error());
    shared.mock = *std::move(mock);

    std::vector<TestCase> cases;
    for (const Value& own : elements(file->at("cases"))) {
        auto test = read_case(*file, own, shared);
        if (!test)
            return within(formatted("{}: case {}", path, cases.size() + 1), test.error());
        cases.emplace_back(*std::move(test)).file = path;
    }
    if (cases.empty())
        return Error{path + ": it has no cases"};
    return cases;
}

} // namespace sluarun::cli
