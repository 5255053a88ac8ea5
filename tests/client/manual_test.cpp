// The library and the settings against what their manual pages say.
#include "protocol/settings/settings.hpp"
#include "tests/client/host.hpp"
#include "tests/support/program.hpp"

#include <set>

namespace sluarun::test {
namespace {

using Manual = ProcessTest;
using Names = std::set<std::string>;

const std::string library_page = SLUARUN_SOURCE_DIR "/man/sluarun.h.3";
const std::string libraries = SLUARUN_BUILD_DIR "/lib";

std::string output_of(const Lines& arguments) {
    const Finished finished = run_program({arguments});
    EXPECT_EQ(finished.status, 0) << finished.err;
    return finished.out;
}

Names words_of(const Lines& arguments) {
    std::istringstream text(output_of(arguments));
    return {std::istream_iterator<std::string>(text), {}};
}

/// The display that follows the comment `name` in the page, as a reader sees it.
std::string display(const std::string& name) {
    return output_of(
        {"sed", "-n", R"(/^\.\\" )" + name + R"($/,/^\.Ed/{/^\./d;s/\\e/\\/g;p})", library_page});
}

TEST_F(Manual, TheExampleCompilesAsCAndRunsWithEitherLibrary) {
    const std::string source = scratch.write("host.c", display("host.c"));
    const std::string script = scratch.write("switch.lua", display("switch.lua"));
    const std::string program = scratch.path("host");
    // A static host looks for the supervisor beside itself.
    std::filesystem::create_symlink(built_program("sluarun-supervisor"),
                                    scratch.path("sluarun-supervisor"));
    Lines statically{libraries + "/libsluarun.a", "-lstdc++", "-lm"};
    if (!std::string_view(SLUARUN_BOOST_PROCESS).empty())
        statically.emplace_back("-lboost_process");
    for (const Lines& linking :
         {Lines{"-L" + libraries, "-Wl,-rpath," + libraries, "-lsluarun"}, statically}) {
        Lines command{SLUARUN_C_COMPILER,
                      "-std=c99",
                      "-pedantic",
                      "-Wall",
                      "-Werror",
                      "-pthread",
                      "-o",
                      program,
                      source,
                      std::string("-I") + SLUARUN_BUILD_DIR "/include"};
        command.insert(command.end(), linking.begin(), linking.end());
        output_of(command);
        EXPECT_EQ(output_of({program, script}), display("output"));
    }
}

TEST_F(Manual, TheLibraryExportsThePagesFunctionsAndNothingElse) {
    const Names documented =
        words_of({"sed", "-nE", R"(s/^\.F[no] (sluarun_\w+).*/\1/p)", library_page});
    EXPECT_TRUE(documented.contains("sluarun_open"));
    EXPECT_EQ(words_of({"nm", "--dynamic", "--defined-only", "--just-symbols",
                        libraries + "/libsluarun.so.0"}),
              documented);
}

TEST_F(Manual, TheSettingsPageListsEverySettingAndNoOther) {
    Names settings;
    for (const Setting& setting : all_settings())
        settings.emplace(setting.name);
    const std::string page = SLUARUN_SOURCE_DIR "/man/sluarun.conf.5";
    EXPECT_EQ(words_of({"sed", "-nE", R"(s/^\.It Cm (\S+) No = .*/\1/p)", page}), settings);
}

} // namespace
} // namespace sluarun::test
