-- Defines one row per user, with their arm, and the empty table of the arms' lists.
create temp table assigned as select user_code, user_id, {arm} as arm from listed_users;

create table arm_lists (user_id text, arm text, series text, rank integer, score double, reason_kind text, reason text)
