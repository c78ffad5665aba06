-- Keeps what a person added to each list's funnel, with nothing that tells who they were.
insert into erased_places by name
select
    members.study,
    members.list_id,
    members.intervention,
    members.arm,
    members.status,
    members.is_case is not null as has_outcome
from list_members as members
inner join list_records as records
    on members.study = records.study and members.list_id = records.list_id
inner join {targets} as targets
    on
        records.plan_run_id = targets.run_id
        and records.campaign = targets.campaign
        and members.entity_id = targets.entity_id
