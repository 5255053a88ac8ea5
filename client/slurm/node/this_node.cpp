#include "client/slurm/node/this_node.hpp"

#include "client/slurm/shared/drain_reason.hpp"
#include "protocol/base/text.hpp"
#include "protocol/posix/io.hpp"

#include <boost/algorithm/string/replace.hpp>

#include <slurm/spank.h>
#include <unistd.h>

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
    const std::string whole = host_name();
    return whole.substr(0, whole.find('.'));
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
    return boost::replace_first_copy(
        boost::replace_first_copy(config.spool_pattern, "%n", node_name()), "%h",
        short_host_name());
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
