// The fixture for tests that type `sluarun ...` in a scratch folder.
#pragma once

#include "protocol/base/json.hpp"
#include "tests/support/process_test.hpp"
#include "tests/support/program.hpp"

#include <gmock/gmock.h>

#include <sstream>

namespace sluarun::test {

using Words = std::vector<std::string>;

class CommandTest : public ProcessTest {
protected:
    Launch launch(Words words, std::string input = {}) const {
        words.insert(words.begin(), built_program("sluarun"));
        return {.arguments = std::move(words),
                .input = std::move(input),
                .environment = {"SLURM_CONF=" + scratch.path("slurm.conf")},
                .directory = scratch.folder()};
    }

    Finished sluarun(Words words, std::string input = {}) const {
        return run_program(launch(std::move(words), std::move(input)));
    }

    /// `line` is for the shell, where "$0" is the program.
    Finished shell(const std::string& line) const {
        Launch command = launch({});
        command.arguments.insert(command.arguments.begin(), {"sh", "-c", line});
        return run_program(command);
    }

    /// Adds --json, and expects this exit status and one object.
    Value json(Words words, int status = 0, std::string input = {}) const {
        words.emplace_back("--json");
        return object_from(sluarun(std::move(words), std::move(input)), status);
    }

    static Value object_from(const Finished& finished, int status) {
        EXPECT_EQ(finished.status, status) << finished.err << finished.out.substr(0, 2000);
        const auto parsed = parse_json(finished.out);
        EXPECT_TRUE(parsed && parsed->as<Dictionary>()) << finished.out.substr(0, 2000);
        return parsed ? *parsed : Value();
    }

    /// Expects exit status 2 and one line with `cause`, with and without --json.
    void expect_refusal(Words words, const std::string& cause) const {
        SCOPED_TRACE(::testing::PrintToString(words));
        const Finished finished = sluarun(words);
        EXPECT_EQ(finished.status, 2);
        EXPECT_EQ(finished.out, "");
        EXPECT_THAT(finished.err, ::testing::HasSubstr(cause));
        EXPECT_EQ(std::ranges::count(finished.err, '\n'), 1) << finished.err;
        EXPECT_TRUE(json(std::move(words), 2).at("error").as<std::string>());
    }
};

inline void expect_80_plain_columns(const std::string& output) {
    std::istringstream lines(output);
    for (std::string line; std::getline(lines, line);)
        EXPECT_LE(line.size(), 80U) << line;
    EXPECT_THAT(output, ::testing::Not(::testing::HasSubstr("\033")));
}

inline const List& elements(const Value& list) {
    static const List none;
    return list.as<List>() ? *list.as<List>() : none;
}

/// A string as it is, and anything else as JSON.
inline std::string text(const Value& value) {
    return value.as<std::string>() ? *value.as<std::string>() : to_json(value);
}

/// One key of each object in a list, joined with spaces.
inline std::string column(const Value& list, std::string_view key) {
    std::string joined;
    for (const Value& element : elements(list))
        joined += (joined.empty() ? "" : " ") + text(element.at(key));
    return joined;
}

} // namespace sluarun::test
