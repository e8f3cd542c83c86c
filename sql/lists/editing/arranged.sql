-- One row per list and final rank. The n-th pin with a rank r comes after r - n other titles.
with chosen as (
    from pool
    qualify row_number() over (
        partition by owner order by pinned_rank nulls last, is_pinned desc, is_needed desc, rank, series
    ) <= {size}
),

placed as (
    select
        *,
        row_number() over (partition by owner, pinned_rank is null order by pinned_rank, rank, series) as turn,
        coalesce(pinned_rank - turn + 0.5, turn) as place
    from chosen
)

select
    * exclude (was_listed, is_pinned, pinned_rank, is_needed, turn, place)
    replace ((row_number() over (partition by owner order by place, pinned_rank))::integer as rank),
    case when is_pinned then 'pin' when not was_listed and {has_quotas} then 'quota' end as placed_by
from placed
