/* Empties a running job's network, as its owner can through the API though not through scontrol. */
#include <slurm/slurm.h>

int main(int count, char** arguments) {
    static char nothing[] = "";
    job_desc_msg_t update;
    if (count != 2)
        return 2;
    slurm_init(nullptr);
    slurm_init_job_desc_msg(&update);
    update.job_id_str = arguments[1];
    update.network = nothing;
    return slurm_update_job(&update) == 0 ? 0 : 1;
}
