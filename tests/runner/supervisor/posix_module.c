/* What the tests need of luaposix, which Debian 12 does not have for Lua 5.4. */
#include <lauxlib.h>
#include <sys/wait.h>
#include <unistd.h>

static int fork_(lua_State* state) {
    lua_pushinteger(state, fork());
    return 1;
}

/* Returns the exit status. */
static int wait_(lua_State* state) {
    int status = 0;
    waitpid((pid_t)luaL_checkinteger(state, 1), &status, 0);
    lua_pushinteger(state, WEXITSTATUS(status));
    return 1;
}

static int exit_(lua_State* state) {
    _exit((int)luaL_checkinteger(state, 1));
}

static int write_(lua_State* state) {
    size_t size = 0;
    const char* bytes = luaL_checklstring(state, 2, &size);
    lua_pushinteger(state, write((int)luaL_checkinteger(state, 1), bytes, size));
    return 1;
}

int luaopen_posix(lua_State* state) {
    const luaL_Reg functions[] = {
        {"fork", fork_}, {"wait", wait_}, {"_exit", exit_}, {"write", write_}, {nullptr, nullptr}};
    luaL_newlib(state, functions);
    return 1;
}
