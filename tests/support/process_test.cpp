#include "tests/support/process_test.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>

#include <sstream>

namespace sluarun::test {
namespace {

namespace fs = std::filesystem;

fs::path proc(pid_t pid) {
    return "/proc/" + std::to_string(pid);
}

void collect(pid_t parent, std::vector<Descendant>& found) {
    std::error_code gone;
    for (fs::directory_iterator task(proc(parent) / "task", gone), end; task != end;
         task.increment(gone)) {
        std::istringstream children(content_of(task->path() / "children"));
        for (pid_t child = 0; children >> child;) {
            const std::string stat = content_of(proc(child) / "stat");
            const std::size_t name_start = stat.find('(') + 1;
            const std::size_t name_end = stat.rfind(')');
            if (stat.empty() || stat[name_end + 2] == 'Z')
                continue;
            found.push_back({child, parent, stat.substr(name_start, name_end - name_start)});
            collect(child, found);
        }
    }
}

/// Reaps what has ended, and says whether that was all.
bool no_child_is_left() {
    pid_t reaped = 0;
    while ((reaped = ::waitpid(-1, nullptr, WNOHANG)) > 0) {
    }
    return reaped < 0;
}

} // namespace

std::vector<Descendant> descendants(pid_t root) {
    std::vector<Descendant> found;
    collect(root, found);
    return found;
}

std::vector<pid_t> descendants_named(std::string_view name) {
    std::vector<pid_t> pids;
    for (const Descendant& process : descendants())
        if (process.name == name.substr(0, 15))
            pids.push_back(process.pid);
    return pids;
}

std::size_t open_descriptors(pid_t pid) {
    return std::distance(fs::directory_iterator(proc(pid) / "fd"), fs::directory_iterator());
}

ProcessTest::ProcessTest() {
    ::prctl(PR_SET_CHILD_SUBREAPER, 1);
}

ProcessTest::~ProcessTest() {
    if (!eventually(no_child_is_left))
        for (const Descendant& process : descendants()) {
            ADD_FAILURE() << process.name << " is still running";
            ::kill(process.pid, SIGKILL);
        }
    EXPECT_EQ(open_descriptors(), descriptors_before_);
}

} // namespace sluarun::test
