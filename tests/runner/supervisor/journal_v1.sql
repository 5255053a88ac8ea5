-- A journal of format version 1. Never edit it: add a file for each new version.
PRAGMA application_id = 1397511489;
PRAGMA user_version = 1;
CREATE TABLE runs (
    sluid TEXT PRIMARY KEY, job_id INTEGER NOT NULL, state TEXT NOT NULL, nodes TEXT NOT NULL,
    since INTEGER NOT NULL, message TEXT NOT NULL, restart_count INTEGER, submit_time INTEGER,
    script_had_teardown INTEGER NOT NULL, job BLOB NOT NULL, jobinfo BLOB NOT NULL);
CREATE TABLE scripts (
    role TEXT PRIMARY KEY, path TEXT NOT NULL, text BLOB NOT NULL, functions TEXT NOT NULL);
INSERT INTO runs VALUES ('sBR1JB8J1YM400', 5, 'up', 'n1', 1800000000000, '', 0, NULL, 1,
    X'00000010677265735f64657461696c5f737472000c016100000010677265735f64657461696c5f737472000c0162000000076a6f625f6964000805000000066e6f646573000c026e3100000006736c756964000c0e734252314a42384a31594d343030',
    X'01050103766e69090400');
INSERT INTO scripts VALUES ('last_good', '/etc/slurm/switch.lua',
    CAST('function slurm_switch_job_start() end' AS BLOB), '{"slurm_switch_job_start":false}');
