-- One row per sampled user and item to judge: the top of their list, and as many other candidates.
with sampled as materialized (
    select user_id
    from (select distinct user_id from user_histories semi join item_cards using (item_id) where grade > 0)
    order by md5(user_id)
    limit $users
),

recent as materialized (
    select user_id, title, genres, row_number() over (partition by user_id order by first_viewed_at desc, item_id) as place
    from user_histories
    semi join sampled using (user_id)
    join items_now using (item_id)
    where grade > 0
    qualify place <= 10
),

main_genres as (
    select user_id, array_to_string(list(genre order by views desc, genre)[:3], ', ') as genres
    from (select user_id, genre, count(*) as views from recent, unnest(genres) as each_one (genre) group by all)
    group by user_id
),

histories as (
    select
        user_id,
        concat_ws(chr(10), 'genres: ' || min(main_genres.genres), 'viewed: ' || string_agg(title, '; ' order by place))
            as profile
    from recent
    left join main_genres using (user_id)
    group by user_id
),

listed as materialized (
    select user_id, item_id, rank from recommendations semi join sampled using (user_id)
),

chosen as (
    select user_id, item_id, true as listed from listed where rank <= $items
    union all
    (
        select user_id, item_id, false
        from candidates
        semi join sampled using (user_id)
        anti join listed using (user_id, item_id)
        qualify row_number() over (partition by user_id order by md5(user_id || item_id)) <= $items
    )
)

select user_id, item_id, listed, profile, card as item
from chosen
join histories using (user_id)
join item_cards using (item_id)
