// compile_harness OUTPUT PART.lua...: writes the definition of harness_parts().
// Compiling the parts anew in every child makes a dry run take 1.15 times as long.
#include <lua.hpp>

#include <filesystem>
#include <fstream>
#include <iostream>
#include <memory>
#include <span>
#include <sstream>

namespace {

int append(lua_State*, const void* bytes, std::size_t size, void* bytecode) {
    static_cast<std::string*>(bytecode)->append(static_cast<const char*>(bytes), size);
    return 0;
}

} // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): an abort fails the build, as it should.
int main(int count, char** arguments) {
    const std::unique_ptr<lua_State, void (*)(lua_State*)> state(luaL_newstate(), lua_close);
    std::ostringstream rows;
    for (const std::filesystem::path part : std::span(arguments, count).subspan(2)) {
        const std::string text = (std::ostringstream() << std::ifstream(part).rdbuf()).str();
        if (luaL_loadbuffer(state.get(), text.data(), text.size(), "=harness") != LUA_OK) {
            std::cerr << part << ": " << lua_tostring(state.get(), -1) << '\n';
            return 1;
        }
        std::string bytecode;
        lua_dump(state.get(), append, &bytecode, /*strip=*/1);
        rows << '{' << part.stem() << ", \"" << std::oct;
        for (const char byte : bytecode)
            rows << '\\' << int{static_cast<unsigned char>(byte)};
        rows << "\"sv},\n";
    }
    std::ofstream output(arguments[1]);
    output << "#include \"runner/cli/harness/parts.hpp\"\nusing namespace std::literals;\n"
           << "std::span<const sluarun::cli::HarnessPart> sluarun::cli::harness_parts() {\n"
           << "static constexpr HarnessPart parts[] = {\n"
           << rows.str() << "};\nreturn parts;\n}\n";
    return output.flush() ? 0 : 1;
}
