#include "client/slurm/this_node.hpp"

#include "protocol/text.hpp"

#include <slurm/spank.h>
#include <unistd.h>

#include <climits>
#include <fstream>

// Every daemon has these, though no public header does.
extern "C" {
char* slurm_conf_get_nodename(const char* host);
char* slurm_conf_get_aliased_nodename();
void slurm_xfree_ptr(void* memory);
}

namespace sluarun::slurm {
namespace {

std::string short_host_name() {
    std::array<char, HOST_NAME_MAX + 1> name{};
    ::gethostname(name.data(), name.size() - 1);
    const std::string_view whole = name.data();
    return std::string(whole.substr(0, whole.find('.')));
}

/// The value of slurmd's -N, which may follow other letters, as in -DNn1.
std::string name_on_command_line() {
    std::ifstream words("/proc/self/cmdline");
    std::string name;
    for (std::string word; std::getline(words, word, '\0');) {
        const std::size_t letter = word.find_first_not_of("bcCDGMsvVZ", 1);
        if (!word.starts_with('-') || letter == std::string::npos || word[letter] != 'N')
            continue;
        name = word.substr(letter + 1);
        if (name.empty())
            std::getline(words, name, '\0');
    }
    return name;
}

/// slurmd keeps its name to itself, so this looks where it has looked.
std::string name_of_slurmd() {
    if (std::string given = name_on_command_line(); !given.empty())
        return given;
    char* found = ::slurm_conf_get_nodename(short_host_name().c_str());
    found = found ? found : ::slurm_conf_get_aliased_nodename();
    found = found ? found : ::slurm_conf_get_nodename("localhost");
    const std::unique_ptr<char, void (*)(void*)> name(found, ::slurm_xfree_ptr);
    return name ? name.get() : short_host_name();
}

} // namespace

std::string node_name() {
    if (::spank_context() == S_CTX_SLURMD)
        return name_of_slurmd();
    // slurmstepd's own environment, which is not the job's.
    const char* name = std::getenv("SLURMD_NODENAME");
    return name ? name : short_host_name();
}

std::filesystem::path spool_folder(const SlurmConfig& config) {
    std::string spool = config.spool_pattern;
    for (const auto& [mark, name] :
         {std::pair("%n", node_name()), std::pair("%h", short_host_name())})
        if (const std::size_t place = spool.find(mark); place != std::string::npos)
            spool.replace(place, 2, name);
    return spool;
}

void drain_this_node(const std::string& reason) {
    log(LogLevel::error, formatted("draining this node: {}", reason));
    const std::string name = node_name();
    const auto node = load_node(name);
    const bool keeps_its_reason = node && (node->drained || node->down) && !node->pinned &&
                                  cause_of(node->reason) == DrainCause::foreign;
    if (keeps_its_reason && node->drained)
        return;
    const NodeChange drain{NodeChange::Action::drain, keeps_its_reason ? "" : reason};
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
    if (const auto drained = repeated_until(deadline, [&] { return change_nodes({name}, drain); });
        !drained)
        log(LogLevel::error, drained.error().message);
}

} // namespace sluarun::slurm
