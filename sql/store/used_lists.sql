-- One row per used list of a study, in the order of use, with what its plan was made under.
select
    lists.* exclude (study),
    coalesce(campaigns.planned_for, runs.as_of, lists.listed_on) as planned_for,
    coalesce(campaigns.arm_draw, 0) as arm_draw,
    (runs.settings ->> 'seed')::hugeint as seed,
    runs.settings ->> '$.data.person' as person,
    json_extract(
        runs.settings, '$.campaigns[' || (campaigns.position - 1) || '].allow_overlap'
    )::boolean as allows_overlap
from lists
inner join runs on lists.plan_run_id = runs.run_id
inner join campaigns on lists.plan_run_id = campaigns.run_id and lists.campaign = campaigns.campaign
where lists.study = $study
order by lists.list_id[2:]::integer
