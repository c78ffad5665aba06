-- One row per pair of a campaign's lists that share people, the earlier one first.
with members as (
    select * from list_members
    where study = $study and campaign = $campaign and list_contains($list_ids::varchar[], list_id)
)

select
    earlier.list_id as earlier_id,
    later.list_id as later_id,
    abs(later.listed_on - earlier.listed_on) as days,
    count(*) as people
from members as earlier
inner join members as later
    on earlier.entity_id = later.entity_id and earlier.list_id[2:]::int < later.list_id[2:]::int
group by all
