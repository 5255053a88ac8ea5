// The prep list's format and the ranking, without processes.
#include "protocol/kinds/hres/round.hpp"
#include "tests/protocol/examples.hpp"

#include <gtest/gtest.h>

namespace sluarun::hres {
namespace {

using namespace std::string_literals;
using test::refusal;

const std::string worked_example = "\0\0\0\1"
                                   "\0"
                                   "\0\0\0\1\0\0\0\5path\0\0\0\0\7/a.lua\0"
                                   "\0\0\0\1\0\0\0\2\0\0\0\3L1\0\0\0\0\3n1\0"
                                   "\0\0\0\4qpu\0"
                                   "\0\0\0\2ok"
                                   "\xff\xff\xff\xfe"
                                   "\0\0\0\1"s;

TEST(HresPreps, TheWorkedExampleIsPackedByteForByte) {
    const PrepList preps{{{.name = "qpu",
                           .layers = {{{2, "L1", "n1"}}},
                           .config = Pairs{{"path", "/a.lua"}},
                           .payload = "ok",
                           .plugin_id = 1}}};
    EXPECT_EQ(worked_example.size(), 73U);
    EXPECT_EQ(pack_preps(preps), worked_example);
    EXPECT_EQ(*unpack_preps(worked_example), preps);
}

TEST(HresPreps, AbsentAndEmptyStayApart) {
    EXPECT_EQ(pack_preps({}), "\xff\xff\xff\xfe");
    EXPECT_EQ(pack_preps(std::vector<Prep>()), "\0\0\0\0"s);
    const PrepList preps{{{.name = "a", .layers = {{{1, std::nullopt, ""}}}, .payload = "\0\xff"s},
                          {.name = "b",
                           .plugin_args = Pairs{{"k", ""}, {"l", std::nullopt}},
                           .config = Pairs(),
                           .async_running = true}}};
    EXPECT_EQ(*unpack_preps(pack_preps(preps)), preps);
}

TEST(HresPreps, AnyFlawDiscardsTheWholeList) {
    for (std::size_t size = 0; size < worked_example.size(); ++size)
        EXPECT_EQ(refusal(unpack_preps(worked_example.substr(0, size))),
                  "the data ends inside a value");
    for (const auto& [bytes, cause] : test::Examples{
             {"\xff\xff\xff\xff", "a list is marked as broken"},
             {"\xff\xff\xff\xfd", "the data ends inside a value"},
             {worked_example + "x", "there is more after the last prep"},
             {std::string(worked_example).replace(17, 1, "x"),
              "a string does not end in a NUL byte"},
             {std::string(worked_example).replace(4, 1, "\7"), "accepted"},
         })
        EXPECT_EQ(refusal(unpack_preps(bytes)), cause);
}

TEST(HresRound, VerdictsAddUpByTheFunctionsRule) {
    struct Example {
        std::string_view function;
        std::vector<int> codes;
        std::string turns;
        int result;
    };
    for (const Example& example : std::initializer_list<Example>{
             {function::node_job_prolog, {7500, -1, 7405}, "012", -1},
             {function::node_job_prolog, {0, 7500, 0}, "012", 7500},
             {function::task_prolog, {3, 7500, 4}, "012", 3},
             {function::node_job_epilog, {3, 7500, 4}, "210", 4},
             {function::task_epilog, {}, "", 0},
             {function::prerun, {0, 7500, -1}, "01", 7500},
             {function::epilog, {0, 7500, 0}, "210", -1},
             {function::revoke, {1, 1, 1}, "210", -1},
         }) {
        Round round(example.function, example.codes.size());
        std::string turns;
        while (const auto turn = round.turn()) {
            turns += std::to_string(*turn);
            round.record({example.codes[*turn]});
        }
        EXPECT_EQ(turns, example.turns) << example.function;
        EXPECT_EQ(round.result().code, example.result) << example.function;
    }
}

} // namespace
} // namespace sluarun::hres
