-- Defines one row per user who has a vector in some space.
create table vector_users as select user_code, user_id from listed_users where user_id is not null;

create view user_embeddings as
select user_id, {columns} from user_vector_rows join vector_users using (user_code) where {present}
