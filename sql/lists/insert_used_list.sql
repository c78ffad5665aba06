-- Records the use of one list. The time always rises, even if the clock was set back.
insert into used_lists by name
select
    $run_id as run_id,
    $campaign as campaign,
    $list_id as list_id,
    $used_on as used_on,
    greatest(now()::timestamp, max(used_lists.recorded_at) + interval 1 microsecond) as recorded_at
from used_lists
