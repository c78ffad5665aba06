-- One row per person to contact.
with uses as (
    select
        unnest($campaigns::varchar[]) as campaign,
        unnest($list_ids::varchar[]) as list_id,
        unnest($days::date[]) as listed_on
),

listed as (
    select targets.* replace (targets.carry::map (varchar, varchar) as carry)
    from targets
    anti join {withheld} as withheld
        on targets.campaign = withheld.campaign and targets.entity_id = withheld.entity_id
    where targets.run_id = $run_id and targets.arm = 'contact'
),

explained as (
    select
        campaign,
        entity_id,
        list(text order by position) as texts
    from reasons
    where run_id = $run_id
    group by all
)

select {selected}
from listed as targets
inner join uses on targets.campaign = uses.campaign
left join explained
    on targets.campaign = explained.campaign and targets.entity_id = explained.entity_id
order by list_position($campaigns::varchar[], targets.campaign), targets.rank
