-- One row per pair of a campaign's lists that share people, the earlier one first.
with members as (
    select
        list_members.*,
        lists.scores_run_id
    from list_members
    inner join lists on list_members.study = lists.study and list_members.list_id = lists.list_id
    where
        lists.study = $study
        and lists.campaign = $campaign
        and list_contains($list_ids::varchar[], lists.list_id)
)

select
    earlier.list_id as earlier_id,
    later.list_id as later_id,
    abs(later.listed_on - earlier.listed_on) as days,
    earlier.scores_run_id = later.scores_run_id as has_same_scores,
    count(*) as people
from members as earlier
inner join members as later
    on earlier.entity_id = later.entity_id and earlier.list_id[2:]::int < later.list_id[2:]::int
group by all
