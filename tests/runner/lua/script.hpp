// A script in an interpreter of its own, with the test in the place of the child process.
#pragma once

#include "protocol/base/limits.hpp"
#include "protocol/base/text.hpp"
#include "protocol/kinds/switch/contract.hpp"
#include "runner/lua/interpreter.hpp"
#include "tests/protocol/any_value.hpp"
#include "tests/protocol/examples.hpp"

#include <gmock/gmock.h>

#include <unistd.h>

namespace sluarun::test {

class Script final : public lua::Process {
public:
    explicit Script(std::string_view text, std::size_t memory_limit = 512 * mebibyte)
        : interpreter(memory_limit) {
        interpreter.compile("switch.lua", text);
        interpreter.enter_child(*this);
    }

    Outcome call(const Invocation& invocation) { return interpreter.call(invocation, context); }
    Outcome call(std::string_view function, std::vector<Argument> arguments = {}) {
        return call({.kind = ScriptKind::switch_script,
                     .function = std::string(function),
                     .arguments = std::move(arguments)});
    }

    void log(LogLevel level, std::string_view text) override {
        lines.push_back(formatted("{} {}", to_string(level), text));
    }

    /// Shows the outcome to a death test.
    [[noreturn]] void exit(Outcome outcome) override {
        ::dprintf(STDERR_FILENO, "[%s: %s]", std::string(to_string(outcome.ending)).c_str(),
                  outcome.message.c_str());
        ::_exit(*outcome.code);
    }

    lua::Interpreter interpreter;
    HostContext context;
    std::vector<std::string> lines;
};

/// A script that defines one function, all on line 1.
inline std::string defining(std::string_view function, std::string_view body) {
    return formatted("function {}(a, b) {} end", function, body);
}

/// The results of `body` as `print` shows them, or the first line of its error.
inline std::string evaluate(std::string_view body, std::vector<Argument> arguments = {}) {
    Script script(defining("g", body) + "\nfunction f(...) print(g(...)) end");
    const Outcome outcome = script.call("f", std::move(arguments));
    if (outcome.ending != Ending::returned)
        return std::string(first_line(outcome.message));
    return script.lines.back().substr(std::string_view("info ").size());
}

inline void expect_values(Examples examples, const std::vector<Argument>& arguments = {}) {
    for (const auto& [expression, expected] : examples)
        EXPECT_EQ(evaluate(formatted("return {}", expression), arguments), expected) << expression;
}

inline void expect_errors(Examples examples, const std::vector<Argument>& arguments = {}) {
    for (const auto& [statement, expected] : examples)
        EXPECT_THAT(
            evaluate(statement, arguments),
            testing::AllOf(testing::StartsWith("switch.lua:1: "), testing::HasSubstr(expected)))
            << statement;
}

} // namespace sluarun::test
