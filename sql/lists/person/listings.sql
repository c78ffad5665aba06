-- One row per used list that a person was planned for, and per plan that was not used.
select
    runs.study,
    targets.*,
    records.list_id,
    records.cancelled_at,
    coalesce(records.goal, runs.settings ->> '$.data.goal') as goal,
    records.event_name,
    records.event_case,
    records.horizon_days,
    members.status,
    members.is_case,
    members.is_gone,
    coalesce(records.listed_on, runs.as_of, runs.finished_at::date) as day,
    withheld.entity_id is not null as is_withheld,
    array(
        select reasons.text from reasons
        where
            reasons.run_id = targets.run_id
            and reasons.campaign = targets.campaign
            and reasons.entity_id = targets.entity_id
        order by reasons.position
    ) as reasons
from {targets} as targets
inner join runs on targets.run_id = runs.run_id
left join list_records as records
    on targets.run_id = records.plan_run_id and targets.campaign = records.campaign
left join withheld
    on
        targets.run_id = withheld.run_id
        and records.list_id = withheld.list_id
        and targets.entity_id = withheld.entity_id
left join list_members as members
    on
        records.study = members.study
        and records.list_id = members.list_id
        and targets.entity_id = members.entity_id
order by day, runs.finished_at, targets.campaign
