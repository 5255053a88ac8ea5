#include "protocol/slurm/job_fields.hpp"
#include "runner/lua/globals.hpp"

#include <cerrno>

namespace sluarun::lua {
namespace {

/// Slurm gives scripts all its constants as floats.
struct Constant {
    const char* name;
    double value;
};

constexpr Constant constants[] = {
    {"SUCCESS", 0},
    {"ERROR", -1},
    {"FAILURE", -1},
    {"EAGAIN", EAGAIN},
    {"NO_VAL8", 254},
    {"NO_VAL16", no_val16},
    {"NO_VAL", no_val},
    {"INFINITE", infinite},
    {"NO_VAL64", 0x1p64}, // As floats, these two are the same.
    {"INFINITE64", 0x1p64},
    {"MEM_PER_CPU", 0x1p63},
    {"NICE_OFFSET", nice_offset},
    {"SHARED_FORCE", 0x8000},
    {"ALLOC_SID_ADMIN_HOLD", 1},
    {"ALLOC_SID_USER_HOLD", 2},
    {"JOB_SHARED_NONE", 0},
    {"JOB_SHARED_OK", 1},
    {"JOB_SHARED_USER", 2},
    {"JOB_SHARED_MCS", 3},
    {"MAIL_JOB_BEGIN", 0x1p0},
    {"MAIL_JOB_END", 0x1p1},
    {"MAIL_JOB_FAIL", 0x1p2},
    {"MAIL_JOB_REQUEUE", 0x1p3},
    {"MAIL_JOB_TIME100", 0x1p4},
    {"MAIL_JOB_TIME890", 0x1p5}, // Slurm's spelling.
    {"MAIL_JOB_TIME80", 0x1p6},
    {"MAIL_JOB_TIME50", 0x1p7},
    {"MAIL_JOB_STAGE_OUT", 0x1p8},
    {"MAIL_INVALID_DEPEND", 0x1p10},
    {"KILL_INV_DEP", 0x1p0},
    {"NO_KILL_INV_DEP", 0x1p1},
    {"GRES_ENFORCE_BIND", 0x1p4},
    {"SPREAD_JOB", 0x1p8},
    {"USE_MIN_NODES", 0x1p9},
    {"GRES_DISABLE_BIND", 0x1p19},
    {"GRES_ONE_TASK_PER_SHARING", 0x1p38},
    {"GRES_MULT_TASKS_PER_SHARING", 0x1p39},
    {"GRES_ALLOW_TASK_SHARING", 0x1p40},
    {"STEPMGR_ENABLED", 0x1p41},
    {"SPREAD_SEGMENTS", 0x1p43},
    {"CONSOLIDATE_SEGMENTS", 0x1p44},
    {"EXPEDITED_REQUEUE", 0x1p45},
    {"GRES_ENFORCE_LINKS", 0x1p52},
    {"GRES_IGNORE_LINKS", 0x1p53},
#include "runner/lua/error_codes.inc"

};

} // namespace

void add_slurm_constants(lua_State* state) {
    for (const Constant& constant : constants) {
        lua_pushnumber(state, constant.value);
        lua_setfield(state, -2, constant.name);
    }
}

} // namespace sluarun::lua
