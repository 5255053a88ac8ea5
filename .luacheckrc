std = "lua54"
max_line_length = 100
read_globals = { "slurm", "sluarun" }
globals = {
    "slurm_switch_job_start",
    "slurm_switch_job_complete",
    "slurm_switch_block_job_complete",
    "slurm_switch_setup_special_steps",
    "slurm_switch_step_preinit",
    "slurm_switch_step_init",
    "slurm_switch_step_postfini",
    "sluarun_inventory",
}
