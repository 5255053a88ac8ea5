// One line of `sluarun doctor`.
#pragma once

#include <string>

namespace sluarun::cli {

struct Checkup {
    enum class Grade { ok, skipped, problem };

    static Checkup ok(std::string text) { return {Grade::ok, std::move(text)}; }
    static Checkup skipped(std::string why) { return {Grade::skipped, std::move(why)}; }
    static Checkup problem(std::string text, std::string mend) {
        return {Grade::problem, std::move(text), std::move(mend)};
    }

    Grade grade = Grade::ok;
    std::string text;
    std::string mend;
};

} // namespace sluarun::cli
