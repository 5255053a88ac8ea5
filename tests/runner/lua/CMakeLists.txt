sluarun_test(lua_test
  SOURCES conversion_test.cpp environment_test.cpp interpreter_test.cpp
  LINK lua_side any_value)
