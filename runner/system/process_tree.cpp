#include "runner/system/process_tree.hpp"

#include "protocol/base/text.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <memory>

namespace sluarun {
namespace {

std::string read_proc(const std::string& path) {
    const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    return read_all(file.get()).value_or("");
}

std::vector<pid_t> children_of(pid_t parent) {
    std::vector<pid_t> children;
    const std::string tasks = formatted("/proc/{}/task", parent);
    const std::unique_ptr<DIR, int (*)(DIR*)> folder(::opendir(tasks.c_str()), ::closedir);
    while (const dirent* task = folder ? ::readdir(folder.get()) : nullptr) {
        if (task->d_name[0] == '.')
            continue;
        const std::string list = read_proc(tasks + "/" + task->d_name + "/children");
        for (const std::string_view word : split(list, ' '))
            if (const auto child = parse_number<pid_t>(word))
                children.push_back(*child);
    }
    return children;
}

} // namespace

std::optional<Descendant> Descendant::find(pid_t pid, pid_t parent) {
    // The handle comes first: if the id is reused later, signals go nowhere.
    Descendant process;
    process.handle_ = Descriptor(static_cast<int>(::syscall(SYS_pidfd_open, pid, 0)));

    // pid (name) state parent ...
    const std::string stat = read_proc(formatted("/proc/{}/stat", pid));
    const std::size_t name_start = stat.find('(') + 1;
    const std::size_t name_end = stat.rfind(") ");
    if (!process.handle_ || name_end == std::string::npos)
        return std::nullopt;
    const auto fields = split(std::string_view(stat).substr(name_end + 2), ' ');
    if (fields.size() < 2 || parse_number<pid_t>(fields[1]) != parent)
        return std::nullopt;

    process.pid = pid;
    process.is_runnable = fields[0] == "R";
    process.name = stat.substr(name_start, name_end - name_start);
    return process;
}

std::vector<Descendant> Descendant::tree_of(pid_t child) {
    std::vector<Descendant> tree;
    if (auto root = find(child, ::getpid()))
        tree.push_back(std::move(*root));
    for (std::size_t index = 0; index < tree.size(); ++index)
        for (const pid_t pid : children_of(tree[index].pid))
            // The parent's id proves descent only while it is still the parent's.
            if (auto found = find(pid, tree[index].pid); found && tree[index].signal(0))
                tree.push_back(std::move(*found));
    return tree;
}

bool Descendant::signal(int number) const {
    return ::syscall(SYS_pidfd_send_signal, handle_.get(), number, nullptr, 0) == 0 ||
           errno == EPERM;
}

std::vector<pid_t> own_children() {
    return children_of(::getpid());
}

Result<> become_subreaper() {
    if (::access("/proc/thread-self/children", R_OK) != 0)
        return system_error("list child processes (/proc and CONFIG_PROC_CHILDREN are needed)");
    if (::prctl(PR_SET_CHILD_SUBREAPER, 1) != 0)
        return system_error("become a subreaper");
    return {};
}

} // namespace sluarun
