// Lua data as jobinfo, JSON and YAML, and back.
#include "protocol/base/json.hpp"
#include "protocol/yaml/yaml.hpp"
#include "tests/runner/lua/script.hpp"

namespace sluarun::test {
namespace {

using testing::HasSubstr;

constexpr std::string_view builders = R"(
    function nest(levels, value) for _ = 1, levels do value = {value} end return value end
    function list(size, value) local t = {} for i = 1, size do t[i] = value end return t end
    function shared(value) for _ = 1, 15 do value = list(100, value) end return value end
    function cycle() local t = {a = {}} t.a.up = t return t end
)";

Outcome returning(std::string_view expression,
                  std::string_view function = switch_function::job_start) {
    return Script(defining(function, formatted("return 0, {}", expression)).append(builders))
        .call(function);
}

TEST(Jobinfo, ExactlyTheKeysOneToNMakeAList) {
    for (const auto& [expression, json] : Examples{
             {"{}", "[]"},
             {"{10, 20, 30}", "[10,20,30]"},
             {"{[3] = 'c', [1] = 'a', [2.0] = 'b'}", R"(["a","b","c"])"},
             {"{1, nil, 3}", R"({"1":1,"3":3})"},
             {"{[0] = 'a', 'b'}", R"({"0":"a","1":"b"})"},
             {"{[-1] = 'a', [2] = 'b'}", R"({"-1":"a","2":"b"})"},
             {"{'a', 'b', x = 1}", R"({"1":"a","2":"b","x":1})"},
             {"{['1'] = 'a'}", R"({"1":"a"})"},
             {"{['1g'] = 'a'}", R"({"1g":"a"})"},
             {"{[4294967297] = 'a'}", R"({"4294967297":"a"})"},
             {"setmetatable({a = 1}, {__index = {b = 2}, __pairs = error, __len = error})",
              R"({"a":1})"},
             {"list(2, {5.0})", "[[5.0],[5.0]]"},
             {"false", "false"},
             {"'text'", R"("text")"},
             {"math.mininteger", "-9223372036854775808"},
         }) {
        const SetupVerdict verdict = judge_setup(returning(expression));
        ASSERT_TRUE(verdict.succeeded && verdict.jobinfo) << expression;
        EXPECT_EQ(to_json(*verdict.jobinfo), json) << expression;
    }
}

TEST(Jobinfo, EqualTablesPackToEqualBytes) {
    static constexpr std::string_view filled =
        "(function() local t = {{}} for i = {} do t['k' .. i] = i end return t end)()";
    const Outcome rising = returning(formatted(filled, "1, 99"));
    EXPECT_EQ(judge_setup(rising).jobinfo->at("k99"), Value(99));
    EXPECT_EQ(rising.response, returning(formatted(filled, "99, 1, -1")).response);
}

TEST(Jobinfo, ARefusalNamesThePathToTheValue) {
    for (const auto& [expression, message] : Examples{
             {"print", "jobinfo is a function"},
             {"{a = {1, io.stdout}}", "jobinfo.a[2] is a userdata"},
             {"{[7] = coroutine.create(print)}", "jobinfo[7] is a thread"},
             {"{setmetatable({}, {__metatable = false})}", "jobinfo[1] has a protected metatable"},
             {"{a = {[1.5] = 1}}", "jobinfo.a has a float as a key"},
             {"{[true] = true}", "jobinfo has a boolean as a key"},
             {"{'a', ['1'] = 'b'}", R"(jobinfo has both [1] and ["1"] as keys)"},
             {"{s = 'a\\0b'}", "jobinfo.s holds a NUL byte"},
             {"{['a\\0'] = 1}", "jobinfo has a key that holds a NUL byte"},
             {"{['a\\nb'] = print}", "jobinfo.a\\nb is a function"},
             {"{f = 1e303}", "jobinfo.f is a float too large"},
             {"cycle()", "jobinfo.a.up is a table that contains itself"},
             {"nest(17, 1)", "deeper than 16 tables"},
             {"nest(16, {})", "deeper than 16 tables"},
             {"list(32769, 1)", "more than 32768 entries"},
             {"shared(1)", "more than 32768 entries"},
             {"list(30000, ('x'):rep(1 << 20))", "over the limit of 4 MiB"},
             {"('x'):rep((4 << 20) - 4)", "over the limit of 4 MiB"},
         }) {
        const Outcome outcome = returning(expression);
        EXPECT_EQ(outcome.response, "AQA=") << expression;
        EXPECT_THAT(outcome.message, HasSubstr(message)) << expression;
    }
}

TEST(Jobinfo, OneAtALimitIsAccepted) {
    for (const char* expression :
         {"nest(16, 1)", "list(32768, 1)", "('x'):rep((4 << 20) - 5)", "{0/0, math.huge}"})
        EXPECT_TRUE(judge_setup(returning(expression)).succeeded) << expression;
}

TEST(Inventory, IsBoundBySizeAlone) {
    const auto inventory = [](std::string_view expression) {
        return returning(expression, switch_function::inventory);
    };
    EXPECT_EQ(inventory("{entries = list(40000, 1)}").value.at("entries"), Value(List(40000, 1)));
    EXPECT_EQ(inventory("{entries = {{jobinfo = nest(16, 1)}}}").ending, Ending::returned);

    const Outcome too_large = inventory("shared(true)");
    EXPECT_EQ(too_large.ending, Ending::error);
    EXPECT_THAT(too_large.message, HasSubstr("over the limit of 12 MiB"));
}

TEST(Arguments, NullsAreHolesAndKeysStayStrings) {
    expect_values({{"a[1], a[2], a[3], b['101'], b[101], b.gone, getmetatable(b)",
                    "1\tnil\t3.0\tx\tnil\tnil\tnil"}},
                  {List{1, Value(), 3.0}, Dictionary{{"101", "x"}, {"gone", Value()}}});
}

TEST(Json, ConvertsItsLastArgument) {
    expect_values({
        {"slurm.to_json('ignored', {b = 1, a = {}})", "{\n  \"a\": [],\n  \"b\": 1\n}"},
        {"slurm.to_json(nil), slurm.to_json(), slurm.to_json(1e303)", "null\tnull\t1e+303"},
        {"table.unpack(slurm.from_json('ignored', '[1, null, 2.0, \"\\\\u00e9\"]'), 1, 4)",
         "1\tnil\t2.0\t\xc3\xa9"},
    });
    EXPECT_EQ(returning("#slurm.from_json(slurm.to_json({nest(15, {}), list(40000, 1)}))[2]",
                        switch_function::inventory)
                  .value,
              Value(40000));
}

TEST(Json, RaisesRatherThanLoseAnything) {
    expect_errors({
        {"slurm.to_json({a = print})", "Conversion to application/json failed: value.a is a func"},
        {"slurm.to_json({0/0})", "value[1] is not a finite number"},
        {"slurm.to_json(-math.huge)", "value is not a finite number"},
        {"slurm.to_json('a\\0')", "holds a NUL byte"},
        {"local t = ('x'):rep(9999) for _ = 1, 15 do t = {t, t, t, t} end slurm.to_json(t)",
         "over the limit of 64 MiB"},
        {"slurm.from_json('{')", "Conversion from application/json failed: "},
        {"slurm.from_json('[' .. ('1,'):rep(1 << 21) .. '1]')", "more than the limit of 64 MiB"},
        {"slurm.from_json({})", "not a string"},
        {"slurm.from_json(('['):rep(100000))", "nested deeper than 200"},
    });
}

TEST(Yaml, ScalarsInOurOwnFilesGetTheirNaturalTypes) {
    for (const auto& [yaml, json] : Examples{
             {"[1, -2, +3, 010, 0x1F, 0o17]", "[1,-2,3,10,31,15]"},
             {"[1.5, -.5, 1e3, 9223372036854775808]", "[1.5,-0.5,1000.0,9.223372036854776e+18]"},
             {"[true, FALSE, yes, '1', \"true\", !!str 2]", R"([true,false,"yes","1","true","2"])"},
             {"[inf, nan, 1.2.3, 0x, 0x-1, +-1, .]",
              R"(["inf","nan","1.2.3","0x","0x-1","+-1","."])"},
             {"{a: ~, b: null, c: , d: 'null', 0x1: x}",
              R"({"a":null,"b":null,"c":null,"d":"null","0x1":"x"})"},
             {"a: &x [1]\nb: *x\nc: |\n  2\n", R"({"a":[1],"b":[1],"c":"2\n"})"},
             {"\xEF\xBB\xBF---\r\na: 1\r\n...\r\n", R"({"a":1})"},
             {"", "null"},
             {"# Nothing yet.\n", "null"},
         })
        EXPECT_EQ(to_json(parse_yaml(yaml).value_or("refused")), json) << yaml;
}

TEST(Yaml, AScriptGetsStringsUnlessThereIsATag) {
    for (const auto& [yaml, json] : Examples{
             {"c: 1\nc: 2", R"({"c":"2"})"},
             {"[1, 1.5, true, null, ~, '2']", R"(["1","1.5","true","null","~","2"])"},
             {"{a: !!int 1, b: !!float 1.5, c: !!bool true, d: !!null ~}",
              R"({"a":1,"b":1.5,"c":true})"},
             {"\xEF\xBB\xBF---\r\na: Null\r\n...\r\n", R"({"a":"Null"})"},
             {"", "null"},
         }) {
        Script script(defining(switch_function::inventory, "return 0, slurm.from_yaml(a)"));
        const Outcome outcome = script.call(switch_function::inventory, {Value(yaml)});
        EXPECT_EQ(to_json(outcome.value) + outcome.message, json) << yaml;
    }
}

TEST(Yaml, IsWrittenSoThatAnyReaderGetsTheSameTypes) {
    expect_values({
        {"slurm.to_yaml({a = {1, 2.0, 1e300}, b = {}, no = '1', z = 'n1'})",
         "a:\n  - !!int 1\n  - !!float 2.0\n  - !!float 1.0e+300\nb: []\n\"no\": \"1\"\nz: n1\n"},
        {"slurm.to_yaml('\\127')", "\"\\x7f\"\n"},
        {"slurm.to_yaml(nil)", "!!null ~\n"},
        {"slurm.from_yaml(slurm.to_yaml(-math.huge)), slurm.to_yaml(0/0)", "-inf\t!!float .nan\n"},
        {"#next(slurm.from_yaml(slurm.to_yaml({[('k'):rep(2000)] = 1})))", "2000"},
    });
}

TEST(Yaml, WhatCannotBeHeldIsRefused) {
    expect_errors({
        {"local y = 'a0: &a0 ' .. ('x'):rep(999) for i = 1, 30 do "
         "y = y .. ('\\na%d: &a%d [*a%d, *a%d, *a%d]'):format(i, i, i - 1, i - 1, i - 1) end "
         "slurm.from_yaml(y)",
         "more than the limit of 64 MiB"},
        {"local y = '- &a0 x' for i = 1, 300 do y = y .. ('\\n- &a%d [*a%d]'):format(i, i - 1) end "
         "slurm.from_yaml(y)",
         "nested deeper than 200"},
        {"slurm.from_yaml(('['):rep(5000))", "nested deeper than 200"},
        {"slurm.from_yaml('&a [*a]')", "inside its own anchor"},
        {"slurm.from_yaml('[1]: 2')", "a key is not a scalar"},
        {"slurm.from_yaml('a\\n---\\nb')", "line 2: there is more after"},
        {R"(slurm.from_yaml('a: "open\nb: 1\n'))", "in scalar"},
        {R"(slurm.from_yaml('a:\n\t- 1\n\t- 2\n'))", "line 2: it is indented with a tab"},
        {"slurm.from_yaml(',')", "failed: line 1"},
        {"slurm.from_yaml('a: [')", "Conversion from application/x-yaml failed: line 1"},
        {"slurm.to_yaml({print})", "Conversion to application/x-yaml failed: value[1]"},
    });
}

TEST(Conversion, AnyValueThatLuaCanHoldComesBackTheSame) {
    for (const char* route :
         {"a", "slurm.from_json(slurm.to_json(a))", "slurm.from_yaml(slurm.to_yaml(a))"}) {
        SCOPED_TRACE(route);
        Script script(defining(switch_function::inventory, formatted("return 0, {}", route)));
        for_any_value(Model::lua, [&](const Value& value) {
            return script.call(switch_function::inventory, {value}).value == value;
        });
    }
}

} // namespace
} // namespace sluarun::test
