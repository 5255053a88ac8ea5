-- A journal of format version 2. Never edit it: add a file for each new version.
PRAGMA application_id = 1397511489;
PRAGMA user_version = 2;
CREATE TABLE runs (
    sluid TEXT PRIMARY KEY, job_id INTEGER NOT NULL, state TEXT NOT NULL, nodes TEXT NOT NULL,
    since INTEGER NOT NULL, message TEXT NOT NULL, restart_count INTEGER, submit_time INTEGER,
    script_had_teardown INTEGER NOT NULL, job BLOB NOT NULL, jobinfo BLOB NOT NULL,
    setup_raised INTEGER NOT NULL DEFAULT 0);
CREATE TABLE scripts (
    role TEXT PRIMARY KEY, path TEXT NOT NULL, text BLOB NOT NULL, functions TEXT NOT NULL);
CREATE TABLE commits (count INTEGER NOT NULL, is_in_use INTEGER NOT NULL);
INSERT INTO commits VALUES (7, 0);
INSERT INTO runs VALUES ('sBR1JB8J1YM400', 5, 'retry_wait', 'n1', 1700000000000, 'returned -1', 0,
    NULL, 1, X'000000076a6f625f6964000805', X'00', 1);
