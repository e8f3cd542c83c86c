-- Grain: one row per reason and file, with the first few rows it concerns.
-- A row that is set aside has one reason. A row that is used has one for each unreadable value.
with reasons as (
    select
        file_no,
        record,
        fault is not null as set_aside,
        unnest(if(set_aside, [fault], list_distinct(doubts))) as found
    from typed
    where not forgotten
)

select
    found.reason,
    set_aside,
    file_no,
    count(*) as rows,
    min({'record': record, 'value': found.value}, 3) as examples
from reasons
group by all
order by file_no, found.reason
