#include "tests/protocol/any_value.hpp"

#include "protocol/base/json.hpp"

#include <gtest/gtest.h>
#include <rapidcheck.h>
#include <rapidcheck/detail/TestListenerAdapter.h>

#include <algorithm>
#include <cmath>

namespace sluarun {

std::ostream& operator<<(std::ostream& out, const Value& value) {
    return out << to_json(value);
}

namespace test {
namespace {

int below(int limit) {
    return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0, limit));
}

std::string any_text(Model model) {
    // Pieces that mean something to Lua, JSON or YAML.
    static const std::vector<std::string> pieces{
        "a",    "1",   "0x1",    ".5",     "e3",     "true",   "null",      "~",  "no",
        ".inf", "-",   " ",      ": ",     "#",      "'",      "\"",        "\\", "\n",
        "\r",   "\t",  "\x01",   "\x7f",   "[",      "{",      "*",         "&",  "!",
        "<<",   "---", "\u0085", "\u00a0", "\u00e9", "\ufeff", "\U0001F600"};
    std::string text;
    for (int count = below(4); count > 0; --count)
        if (model == Model::lua)
            text += pieces.at(below(static_cast<int>(pieces.size())));
        else
            text.append(below(120), static_cast<char>(1 + below(255)));
    return text;
}

Dictionary with_any_keys(Model model, List entries) {
    std::map<std::string, Value> sorted;
    for (Value& entry : entries)
        sorted[any_text(model)] = std::move(entry);
    Dictionary dictionary(sorted.begin(), sorted.end());
    if (model == Model::pack)
        std::ranges::reverse(dictionary);
    return dictionary;
}

Value any_value(Model model, int depth) {
    const int choice = below(depth == 0 ? 5 : 9);
    switch (choice) {
    case 0:
        return model == Model::pack ? Value() : Value(true);
    case 1:
        return below(2) == 1;
    case 2:
        return *rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<std::int64_t>()) >> below(64);
    case 3:
        return std::ldexp(below(2000000) - 1000000, below(1800) - 900);
    case 4:
        return any_text(model);
    default:
        List entries(below(5));
        for (Value& entry : entries)
            entry = any_value(model, depth - 1);
        if (choice % 2 == 0 || (entries.empty() && model == Model::lua))
            return entries;
        return with_any_keys(model, std::move(entries));
    }
}

} // namespace

void for_any_value(Model model, const std::function<bool(const Value&)>& holds) {
    rc::detail::TestParams parameters;
    parameters.seed = 1;
    parameters.maxSuccess = 500;
    const auto property = [&] {
        const Value value = any_value(model, 4);
        if (!holds(value))
            RC_FAIL(to_json(value));
    };
    rc::detail::TestListenerAdapter silent;
    const auto result =
        rc::detail::checkTestable(property, rc::detail::TestMetadata(), parameters, silent);
    std::ostringstream report;
    rc::detail::printResultMessage(result, report);
    EXPECT_TRUE(result.is<rc::detail::SuccessResult>()) << report.str();
}

} // namespace test
} // namespace sluarun
